"""Builds the dispatcher from its components, starts it and stops it."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from functools import partial

from switchboard.agents.client import AgentClient
from switchboard.agents.egress.sessions import Egress
from switchboard.dispatcher.absent_agents import AbsentAgentCleaner
from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.access.erasure import Eraser
from switchboard.dispatcher.access.export import Exporter
from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.dispatcher.access.pairing_codes import PairingCodes
from switchboard.dispatcher.access.revocation import Revoker
from switchboard.dispatcher.adapters.account_claims import AccountClaims
from switchboard.dispatcher.adapters.membership_transfer import MembershipTransfer
from switchboard.dispatcher.adapters.session import AdapterSession
from switchboard.dispatcher.adapters.sessions import AdapterSessions
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.cleanup import Cleanup
from switchboard.dispatcher.concurrency import Drain, Wakeup, every, retry_on_db_error
from switchboard.dispatcher.inbound.admission import Admitter
from switchboard.dispatcher.inbound.built_in_chat import BuiltInChat
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions, OutboxNotifier
from switchboard.dispatcher.outbound.relay import OutboxRelay
from switchboard.dispatcher.outbound.send_tools import SendTools
from switchboard.dispatcher.outbound.share_links import ShareLinks
from switchboard.dispatcher.prompts.approver_lookups import ApproverLookups
from switchboard.dispatcher.schedules.firing import ScheduleStarter
from switchboard.dispatcher.schedules.reconciler import ScheduleReconciler
from switchboard.dispatcher.settings import DispatcherSettings
from switchboard.dispatcher.status.agents import AgentStatusReconciler
from switchboard.dispatcher.status.channels import ChannelStatusReconciler
from switchboard.dispatcher.status.policies import PolicyStatusReconciler
from switchboard.dispatcher.takeovers.requests import TakeoverRequests
from switchboard.dispatcher.takeovers.service import Takeovers
from switchboard.dispatcher.tuning import DispatcherLimits, Timings
from switchboard.dispatcher.turns.access import TurnAccess
from switchboard.dispatcher.turns.attempts import TurnAttempts
from switchboard.dispatcher.turns.group_context import GroupContextReader
from switchboard.dispatcher.turns.late_answers import LateAnswers
from switchboard.dispatcher.turns.results import ResultCommitter
from switchboard.dispatcher.turns.runner import TurnRunner
from switchboard.dispatcher.turns.scheduler import Scheduler
from switchboard.dispatcher.turns.task_canceller import TaskCanceller
from switchboard.dispatcher.turns.tools import ToolboxFactory
from switchboard.dispatcher.watches.closing import WatchCloser
from switchboard.dispatcher.watches.matching import WatchMatcher
from switchboard.dispatcher.watches.queries import WatchQueries
from switchboard.dispatcher.watches.tools import WatchTools
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.work_queue import WorkQueue
from switchboard.store import backlog, database, schema

logger = logging.getLogger(__name__)


class Dispatcher:
    """Builds each component once, gives it the collaborators that it uses, and runs them all.

    The public attributes are the services that the servers call. No component gets this object.
    """

    def __init__(
        self,
        cluster: Cluster,
        settings: DispatcherSettings,
        timings: Timings | None = None,
        limits: DispatcherLimits | None = None,
    ) -> None:
        self.cluster = cluster
        self.catalog = cluster.catalog
        self.settings = settings
        self.timings = timings or Timings()
        self.limits = limits or DispatcherLimits()
        self.db = database.pool(settings.database_url.get_secret_value())
        self.channel_ids = ChannelIds(self.db)
        self.metrics = DispatcherMetrics(self.catalog)
        self.drain = Drain()
        self._egress = Egress(cluster, settings.agent_private_cidrs, settings.proxying)
        self._working = False

        self._changed_channels = WorkQueue()
        """The Channels whose status or Pairing may be out of date."""

        self._changed_access = WorkQueue()
        """The Channels on which someone may have lost the right to their stored work."""

        self._turns_due = Wakeup()
        """Makes the scheduler look for due turns now."""

        self._turns_cancelled = Wakeup()
        """Makes this replica check its turn leases now. `Topic.REVOCATIONS` reaches the others."""

        self._outbox_notifier = OutboxNotifier(self.db)
        self.transactions = NotifyingTransactions(
            db=self.db, turns_due=self._turns_due, outbox_notifier=self._outbox_notifier
        )
        self.lookups = MembershipLookups(self.db, self.catalog, self.timings)
        self.access_checker = AccessChecker(
            catalog=self.catalog, changed_access=self._changed_access, lookups=self.lookups
        )
        self.share_links = ShareLinks(
            db=self.db,
            catalog=self.catalog,
            access_checker=self.access_checker,
            public_url=self.settings.public_url,
        )
        self.send_tools = SendTools(
            db=self.db,
            lookups=self.lookups,
            catalog=self.catalog,
            channel_ids=self.channel_ids,
            transactions=self.transactions,
        )
        self.takeovers = Takeovers(
            db=self.db,
            catalog=self.catalog,
            transactions=self.transactions,
            namespaces=self.settings.namespaces,
            timings=self.timings,
        )
        self.toolboxes = self._build_toolboxes()
        self.built_in_chat = BuiltInChat(
            db=self.db,
            catalog=self.catalog,
            transactions=self.transactions,
            turns_cancelled=self._turns_cancelled,
            timings=self.timings,
        )
        self.late_answers = LateAnswers(
            db=self.db,
            catalog=self.catalog,
            transactions=self.transactions,
            turns_cancelled=self._turns_cancelled,
            progress_seconds=self.timings.late_answer_progress,
        )
        self.watch_queries = WatchQueries(db=self.db, drain=self.drain, timings=self.timings)
        self.pairing_codes = PairingCodes(db=self.db, changed_channels=self._changed_channels)
        self.eraser = Eraser(
            db=self.db,
            catalog=self.catalog,
            turns_cancelled=self._turns_cancelled,
            changed_channels=self._changed_channels,
        )
        self.exporter = Exporter(self.db)
        self.absent_agent_cleaner = AbsentAgentCleaner(
            db=self.db,
            catalog=self.catalog,
            transactions=self.transactions,
            serves=self.settings.serves,
            timings=self.timings,
        )
        self.cleanup = Cleanup(
            db=self.db,
            catalog=self.catalog,
            transactions=self.transactions,
            namespaces=self.settings.namespaces,
        )

        self.sessions = self._build_sessions()
        agents = AgentClient(cluster, self._egress)
        agent_status = AgentStatusReconciler(cluster, agents, self.db, self.timings)
        runner = self._build_runner(agents, agent_status)
        self._scheduler = Scheduler(
            runner,
            db=self.db,
            catalog=self.catalog,
            turns_due=self._turns_due,
            turns_cancelled=self._turns_cancelled,
            lease_seconds=self.settings.lease_seconds,
            replica=self.settings.replica,
            timings=self.timings,
            limits=self.limits,
        )
        channel_status = ChannelStatusReconciler(
            db=self.db,
            cluster=self.cluster,
            channel_ids=self.channel_ids,
            changed_channels=self._changed_channels,
            timings=self.timings,
        )
        policy_status = PolicyStatusReconciler(cluster)
        self.watch_closer = WatchCloser(
            db=self.db,
            catalog=self.catalog,
            turns_due=self._turns_due,
            serves=self.settings.serves,
            timings=self.timings,
        )
        self.revoker = Revoker(
            db=self.db,
            lookups=self.lookups,
            cluster=self.cluster,
            channel_ids=self.channel_ids,
            transactions=self.transactions,
            changed_access=self._changed_access,
            changed_channels=self._changed_channels,
            timings=self.timings,
        )
        task_canceller = TaskCanceller(
            agents,
            db=self.db,
            namespaces=self.settings.namespaces,
            timings=self.timings,
            limits=self.limits,
        )
        self._workers = (
            channel_status,
            agent_status,
            policy_status,
            self.sessions,
            runner,
            self._scheduler,
            task_canceller,
            self.watch_closer,
            self.revoker,
            self.takeovers,
            self.absent_agent_cleaner,
            self.lookups,
            *self._build_schedule_workers(),
        )

    def _build_sessions(self) -> AdapterSessions:
        """Builds the components that take messages from adapters and hand replies to them."""
        admitter = Admitter(
            db=self.db,
            cluster=self.cluster,
            catalog=self.catalog,
            access_checker=self.access_checker,
            outbox_notifier=self._outbox_notifier,
            turns_due=self._turns_due,
            turns_cancelled=self._turns_cancelled,
            changed_channels=self._changed_channels,
            changed_access=self._changed_access,
            metrics=self.metrics,
            timings=self.timings,
        )
        account_claims = AccountClaims(
            db=self.db,
            catalog=self.catalog,
            changed_channels=self._changed_channels,
            changed_access=self._changed_access,
        )
        new_relay = partial(
            OutboxRelay,
            db=self.db,
            access_checker=self.access_checker,
            share_links=self.share_links,
            metrics=self.metrics,
            public_url=self.settings.public_url,
            timings=self.timings,
            limits=self.limits,
        )
        new_membership_transfer = partial(
            MembershipTransfer,
            db=self.db,
            catalog=self.catalog,
            changed_access=self._changed_access,
            changed_channels=self._changed_channels,
            timings=self.timings,
        )
        new_session = partial(
            AdapterSession,
            db=self.db,
            catalog=self.catalog,
            admitter=admitter,
            account_claims=account_claims,
            new_relay=new_relay,
            new_membership_transfer=new_membership_transfer,
            turns_due=self._turns_due,
            changed_channels=self._changed_channels,
            default_retry=self.settings.retry,
            timings=self.timings,
        )
        return AdapterSessions(
            db=self.db,
            database_url=self.settings.database_url.get_secret_value(),
            cluster=self.cluster,
            channel_ids=self.channel_ids,
            new_session=new_session,
            outbox_notifier=self._outbox_notifier,
            turns_cancelled=self._turns_cancelled,
            drain=self.drain,
            metrics=self.metrics,
            timings=self.timings,
        )

    def _build_schedule_workers(self) -> tuple[ScheduleStarter, ScheduleReconciler]:
        starter = ScheduleStarter(
            db=self.db,
            catalog=self.catalog,
            access_checker=self.access_checker,
            toolboxes=self.toolboxes,
            turns_due=self._turns_due,
            namespaces=self.settings.namespaces,
            timings=self.timings,
        )
        reconciler = ScheduleReconciler(
            db=self.db,
            lookups=self.lookups,
            cluster=self.cluster,
            channel_ids=self.channel_ids,
            turns_due=self._turns_due,
            timings=self.timings,
        )
        return starter, reconciler

    def _build_toolboxes(self) -> ToolboxFactory:
        new_watch_tools = partial(
            WatchTools,
            db=self.db,
            catalog=self.catalog,
            access_checker=self.access_checker,
            turns_due=self._turns_due,
        )
        takeover_requests = TakeoverRequests(
            takeovers=self.takeovers,
            catalog=self.catalog,
            channel_ids=self.channel_ids,
            timings=self.timings,
        )
        return ToolboxFactory(
            db=self.db,
            transactions=self.transactions,
            catalog=self.catalog,
            access_checker=self.access_checker,
            send_tools=self.send_tools,
            takeover_requests=takeover_requests,
            new_watch_tools=new_watch_tools,
        )

    def _build_runner(self, agents: AgentClient, status: AgentStatusReconciler) -> TurnRunner:
        matcher = WatchMatcher(
            db=self.db,
            catalog=self.catalog,
            access_checker=self.access_checker,
            turns_due=self._turns_due,
        )
        results = ResultCommitter(
            db=self.db,
            catalog=self.catalog,
            channel_ids=self.channel_ids,
            outbox_notifier=self._outbox_notifier,
            turns_due=self._turns_due,
            public_url=self.settings.public_url,
            limits=self.limits,
        )
        turn_access = TurnAccess(
            db=self.db,
            catalog=self.catalog,
            access_checker=self.access_checker,
            toolboxes=self.toolboxes,
            turns_cancelled=self._turns_cancelled,
            timings=self.timings,
        )
        attempts = TurnAttempts(
            agents,
            status,
            turn_access,
            db=self.db,
            toolboxes=self.toolboxes,
            matcher=matcher,
            group_context=GroupContextReader(
                db=self.db, catalog=self.catalog, lookups=self.lookups
            ),
            late_answers=self.late_answers,
            turns_cancelled=self._turns_cancelled,
            metrics=self.metrics,
            timings=self.timings,
        )
        return TurnRunner(
            attempts,
            turn_access,
            results,
            ApproverLookups(db=self.db, catalog=self.catalog, lookups=self.lookups),
            db=self.db,
            transactions=self.transactions,
            metrics=self.metrics,
            timings=self.timings,
            limits=self.limits,
        )

    @property
    def answers(self) -> bool:
        """Says whether API requests and pages can be served.

        This stays true during a drain, because the turns that are finishing may call tools.
        """
        return self._working and self.sessions.database_answers

    @property
    def ready(self) -> bool:
        """Says whether this replica takes new adapters and new traffic."""
        return self.answers and not self.drain.begun

    async def run(self, stop: asyncio.Event) -> None:
        """Works until `stop` is set, and then drains."""
        await self.db
        async with AsyncExitStack() as stack:
            stack.callback(self.db.terminate)
            stack.push_async_callback(self._egress.close)
            async with asyncio.TaskGroup() as group:
                work = group.create_task(self._work())
                await stop.wait()
                await self._drain()
                work.cancel()

    async def _work(self) -> None:
        await retry_on_db_error("starting", self._open_database, even_permanent=True)
        # A replica that did not know all the resources yet would misjudge messages.
        await self.catalog.wait_until_listed()
        self._working = True
        logger.info("ready")
        async with asyncio.TaskGroup() as group:
            for worker in self._workers:
                group.create_task(worker.run())
            group.create_task(every(self.timings.cleanup, "sweeping", self.cleanup.sweep))
            group.create_task(
                every(self.timings.backlog_count, "counting the backlog", self._count_backlog)
            )
            group.create_task(
                every(self.timings.schema_check, "checking the schema", self._confirm_schema)
            )

    async def _open_database(self) -> None:
        await database.check_url(self.db)
        await schema.migrate(self.db)
        self.metrics.database_answers = lambda: self.sessions.database_answers

    async def _confirm_schema(self) -> None:
        await schema.confirm(self.db)

    async def _drain(self) -> None:
        """Sends the adapters to another replica, and then lets turns and requests finish.

        Replies that come later reach the adapters through that replica.
        """
        self.drain.begun = True
        logger.info("draining")
        self.sessions.close()
        await self._scheduler.drain(self.settings.drain_seconds)
        with suppress(TimeoutError):
            async with asyncio.timeout(self.timings.last_requests):
                await self.drain.requests_ended()
        self._working = False

    async def _count_backlog(self) -> None:
        self.metrics.backlog = await backlog.count(self.db)
