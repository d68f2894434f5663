"""Implements `switchboard run`, which starts the database, the dispatcher and the adapters."""

import asyncio
import shlex
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack
from ipaddress import ip_network
from pathlib import Path

from pydantic import SecretStr

from switchboard.dispatcher.dispatcher import Dispatcher
from switchboard.dispatcher.settings import DispatcherSettings
from switchboard.domain.setup.requests import ChannelSetup
from switchboard.resources.resource import Resource
from switchboard.server.adapter_socket import link_app
from switchboard.standalone.adapter import Host
from switchboard.standalone.added_manifests import AddedChannels, RunSources
from switchboard.standalone.api_tokens import issue_tokens
from switchboard.standalone.creation_times import keep_creation_times
from switchboard.standalone.files.cluster import FileCluster
from switchboard.standalone.files.edits import Edits, RefusedEdit
from switchboard.standalone.files.manifests import TEST_COPY_OF
from switchboard.standalone.output import deletion_line, file_lines
from switchboard.standalone.ports import Ports, serving_ports
from switchboard.standalone.postgres import private_postgres
from switchboard.standalone.run_info import (
    DEFAULT_STATE,
    LOOPBACK_HOST,
    RunInfo,
    publishing_run_info,
)
from switchboard.standalone.state import CannotRun, holding_state
from switchboard.standalone.supervisor import ProcessSupervisor
from switchboard.standalone.volumes import Devices
from switchboard_adapter.contract.probes import serving
from switchboard_adapter.contract.proxy import UnusableNetwork, check_environment

LOOPBACK = (ip_network("127.0.0.0/8"), ip_network("::1"))

DRAIN_SECONDS = 2
"""Somebody is waiting at the terminal. A turn that is cut short runs again at the next start."""

_READY_POLL_SECONDS = 0.02


async def run(
    files: Sequence[Path],
    folder: Path,
    ports: Ports,
    settings: DispatcherSettings,
    setup: ChannelSetup,
    stop: asyncio.Event,
) -> None:
    """Runs until `stop` is set. With no `database_url`, it starts a PostgreSQL in the folder."""
    try:
        check_environment()
    except UnusableNetwork as error:
        raise CannotRun(str(error)) from None
    edits = Edits(RunSources(files, folder))
    cluster = FileCluster(AddedChannels(edits, folder))
    cluster.apply(edits.manifests)
    async with AsyncExitStack() as stack:
        state = stack.enter_context(holding_state(folder))
        keep_creation_times(folder, cluster.catalog.channels)
        url = settings.database_url.get_secret_value()
        url = url or await stack.enter_async_context(private_postgres(state.postgres))
        dispatcher = Dispatcher(cluster, _local(settings, url, folder))
        link = serving(link_app(dispatcher), host=LOOPBACK_HOST, port=0)
        host = Host(
            cluster=cluster,
            folder=state.credentials,
            devices=Devices(state.devices),
            link_url=f"ws://{LOOPBACK_HOST}:{await stack.enter_async_context(link)}/link",
            log_level=settings.log_level,
            stop=stop,
            linked=dispatcher.sessions.linked,
            public_url=settings.public_url,
        )
        supervisor = ProcessSupervisor(host)
        stack.push_async_callback(supervisor.close)
        access = issue_tokens(state.tokens, dispatcher.catalog.agents)
        served = serving_ports(dispatcher, ports, access, supervisor.locate_webhook, setup)
        run_info = RunInfo(
            api_url=await stack.enter_async_context(served),
            files=tuple(each.resolve() for each in files),
            token=access.run_token,
        )
        async with asyncio.TaskGroup() as group:
            background = (
                group.create_task(_apply_edits(edits, cluster)),
                group.create_task(_supervise_when_ready(dispatcher, supervisor, run_info, folder)),
            )
            await dispatcher.run(stop)
            for task in background:
                task.cancel()


def _local(settings: DispatcherSettings, database_url: str, folder: Path) -> DispatcherSettings:
    return settings.model_copy(
        update={
            "database_url": SecretStr(database_url),
            "agent_private_cidrs": (*settings.agent_private_cidrs, *LOOPBACK),
            "replica": f"{socket.gethostname()}:{folder.resolve()}",
            "drain_seconds": DRAIN_SECONDS,
            "proxy_from_environment": True,
        }
    )


async def _apply_edits(edits: Edits, cluster: FileCluster) -> None:
    cluster.catalog.policies.subscribe(_announce_deletion)
    cluster.catalog.agents.subscribe(_announce_deletion)
    cluster.catalog.schedules.subscribe(_announce_deletion)
    async for edit in edits.follow():
        before = cluster.file_faults()
        if isinstance(edit, RefusedEdit):
            cluster.refuse(edit)
        else:
            cluster.apply(edit)
        for line in file_lines(before, cluster.file_faults()):
            print(line, flush=True)


def _announce_deletion(resource: Resource, deleted: bool) -> None:
    if deleted and TEST_COPY_OF not in resource.metadata.labels:
        print(deletion_line(resource), flush=True)


async def _supervise_when_ready(
    dispatcher: Dispatcher, supervisor: ProcessSupervisor, run_info: RunInfo, folder: Path
) -> None:
    # An adapter or a command that dialled too early would be refused.
    while not dispatcher.ready:  # noqa: ASYNC110 - readiness is a property, with no event behind it
        await asyncio.sleep(_READY_POLL_SECONDS)
    with publishing_run_info(run_info, folder):
        state = "" if folder == DEFAULT_STATE else f" --state {shlex.quote(str(folder))}"
        console = f"{run_info.api_url}/console/"
        print(f"The console is at {console}; to sign in: switchboard console{state}", flush=True)
        if not any(dispatcher.catalog.channels):
            print(f"There is no Channel yet; try: switchboard add telegram bot{state}", flush=True)
        await supervisor.run()
