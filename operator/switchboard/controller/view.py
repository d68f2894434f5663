"""Holds everything that the operator watches, and queues the Channel that each change concerns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Self

from pydantic import ValidationError

from switchboard.controller.drift import Owned
from switchboard.controller.pods import (
    DeploymentProgress,
    PodSummary,
    after_drains,
    current_pod,
    unbound,
)
from switchboard.controller.rollout.labels import RolloutLabels
from switchboard.controller.rollout.tracker import RolloutTracker
from switchboard.controller.settings import OperatorSettings
from switchboard.controller.watched_kind import WatchedKind
from switchboard.domain.channel import naming
from switchboard.domain.channel.facts import ChannelFacts, Fault, SetupFault
from switchboard.domain.channel.substitutes import first_problem, with_readable_status
from switchboard.kube.api import PODS, SERVICES, ApiKind, Object, key_of
from switchboard.kube.cache import Cache
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.resources.channel_status import ChannelStatus
from switchboard.resources.resource import GROUP, Key, Metadata


@dataclass(frozen=True, kw_only=True)
class InvalidChannel:
    """Stands for a stored Channel that the model refuses, so that it can still get a status.

    Such a Channel may have been stored under another version of the CRD.
    """

    metadata: Metadata
    status: ChannelStatus
    provider: str
    problem: str

    @property
    def key(self) -> Key:
        return Key(self.metadata.namespace, self.metadata.name)


def read_channel(body: Object) -> Channel | InvalidChannel:
    """Parses a Channel from the API server, and keeps only Switchboard's own annotations."""
    # kubectl keeps a copy of the whole manifest in an annotation.
    annotations = body["metadata"].get("annotations", {})
    ours = {name: value for name, value in annotations.items() if name.startswith(f"{GROUP}/")}
    metadata = Metadata.model_validate({**body["metadata"], "annotations": ours})
    with suppress(ValidationError):
        return Channel.model_validate({**body, "metadata": metadata})
    body = with_readable_status(Channel, body)
    try:
        return Channel.model_validate({**body, "metadata": metadata})
    except ValidationError as error:
        spec = body.get("spec")
        return InvalidChannel(
            metadata=metadata,
            status=ChannelStatus.model_validate({**body.get("status", {}), "adapter": None}),
            provider=str(spec.get("provider", "")) if isinstance(spec, dict) else "",
            problem=first_problem(error),
        )


SERVICE_ACCOUNTS = ApiKind("v1", "serviceaccounts")
NETWORK_POLICIES = ApiKind("networking.k8s.io/v1", "networkpolicies")
VOLUME_CLAIMS = ApiKind("v1", "persistentvolumeclaims")
DEPLOYMENTS = ApiKind("apps/v1", "deployments")
INGRESSES = ApiKind("networking.k8s.io/v1", "ingresses")
HTTP_ROUTES = ApiKind("gateway.networking.k8s.io/v1", "httproutes")


@dataclass(frozen=True)
class Child:
    """Summarizes an object that is named after a Channel."""

    key: Key
    owned: Owned
    rollout: DeploymentProgress | None = None
    record: RolloutLabels | None = None

    unbound: bool = False
    """Whether the object is a volume claim that has no volume."""

    @classmethod
    def of(cls, body: Object) -> Self:
        return cls(key_of(body), Owned.of(body))

    @classmethod
    def of_deployment(cls, body: Object) -> Self:
        return cls(
            key_of(body), Owned.of(body), DeploymentProgress.of(body), RolloutLabels.of(body)
        )

    @classmethod
    def of_claim(cls, body: Object) -> Self:
        return cls(key_of(body), Owned.of(body), unbound=body["status"].get("phase") != "Bound")


@dataclass(frozen=True)
class AgentSummary:
    """Holds only the key, because the operator needs to know only that an Agent exists."""

    key: Key


def child_key(channel: Channel) -> Key:
    """Returns the key that all the objects of a Channel share."""
    return Key(channel.metadata.namespace, naming.adapter_name(channel.metadata.name))


class View:
    """Groups the watched kinds, and calls `enqueue` with each Channel that a change concerns."""

    def __init__(self, enqueue: Callable[[Key], None]) -> None:
        self._enqueue = enqueue
        self._pods_of: dict[Key, dict[str, PodSummary]] = {}
        self.rollout_tracker = RolloutTracker(enqueue)
        self.channels = WatchedKind(
            ApiKind.of(Channel), Cache[Channel | InvalidChannel](Channel), summarize=read_channel
        )
        self.agents = WatchedKind(
            ApiKind.of(Agent),
            Cache(AgentSummary, identity=attrgetter("key")),
            summarize=lambda body: AgentSummary(key_of(body)),
        )
        self.pods = WatchedKind(
            PODS,
            # A pod that is relabelled leaves one Channel and joins another, and both must hear.
            Cache(PodSummary, identity=attrgetter("channel")),
            summarize=PodSummary.of,
            selector=naming.CHANNEL_LABEL,
        )
        self.channels.cache.subscribe(lambda channel, _: enqueue(channel.key))
        self.agents.cache.subscribe(self._agent_changed)
        self.pods.cache.subscribe(self._pod_changed)
        self.service_accounts = self._children(SERVICE_ACCOUNTS, Child.of)
        self.network_policies = self._children(NETWORK_POLICIES, Child.of)
        self.claims = self._children(VOLUME_CLAIMS, Child.of_claim)
        self.deployments = self._children(DEPLOYMENTS, Child.of_deployment)
        self.services = self._children(SERVICES, Child.of)
        self.ingresses = self._children(INGRESSES, Child.of)
        self.http_routes = self._children(HTTP_ROUTES, Child.of, optional=True)

    @property
    def permanent(self) -> tuple[WatchedKind[Child], ...]:
        """Returns the kinds of child that every Channel keeps, even while it has no adapter."""
        return (self.service_accounts, self.network_policies)

    @property
    def removable(self) -> tuple[WatchedKind[Child], ...]:
        """Returns the kinds of child that are deleted when a Channel no longer needs them."""
        return (self.http_routes, self.ingresses, self.services, self.deployments)

    @property
    def kinds(self) -> tuple[WatchedKind[Any], ...]:
        return (
            self.agents,
            self.channels,
            self.pods,
            self.claims,
            *self.permanent,
            *self.removable,
        )

    def facts(
        self, channel: Channel, settings: OperatorSettings, *, obstacle: Fault | None, now: datetime
    ) -> ChannelFacts:
        """Gathers what the caches know about the Channel, for its diagnosis."""
        deployment = self.deployments.cache.get(child_key(channel))
        rollout = deployment.rollout if deployment else None
        pods = self._pods_of.get(channel.key, {}).values()
        report = channel.status.adapter.connection if channel.status.adapter else None
        pod = current_pod(pods, rollout, report.pod_uid if report else None) if rollout else None
        refusal = rollout.refusal if rollout else None
        return ChannelFacts(
            channel=channel,
            agent_exists=lambda agent: self.agents.cache.get(agent) is not None,
            workload=after_drains(pod.workload, pods) if pod else None,
            setup_fault=self._pod_fault(channel, pod) if pod else refusal,
            obstacle=obstacle,
            setup_grace=timedelta(seconds=settings.setup_grace_seconds),
            public_url=settings.public_url,
            now=now,
        )

    def _pod_fault(self, channel: Channel, pod: PodSummary) -> SetupFault | None:
        claim = self.claims.cache.get(child_key(channel))
        if claim and claim.unbound and channel.declaration.linked_device:
            return unbound(child_key(channel), pod)
        return pod.fault

    def _children(
        self, kind: ApiKind, summarize: Callable[[Object], Child], *, optional: bool = False
    ) -> WatchedKind[Child]:
        cache = Cache(Child, identity=attrgetter("owned.uid"))
        cache.subscribe(self._child_changed)
        return WatchedKind(
            kind, cache, summarize=summarize, selector=naming.CHANNEL_LABEL, optional=optional
        )

    def _agent_changed(self, agent: AgentSummary, _deleted: bool) -> None:
        for channel in self.channels.cache.within(agent.key.namespace):
            if isinstance(channel, Channel) and channel.has_agent(agent.key):
                self._enqueue(channel.key)

    def _pod_changed(self, pod: PodSummary, deleted: bool) -> None:
        channel = Key(pod.key.namespace, pod.channel)
        pods = self._pods_of.setdefault(channel, {})
        if deleted:
            pods.pop(pod.key.name, None)
        else:
            pods[pod.key.name] = pod
        if not pods:
            del self._pods_of[channel]
        self._enqueue(channel)

    def _child_changed(self, child: Child, _deleted: bool) -> None:
        if name := naming.channel_name(child.key.name):
            self._enqueue(Key(child.key.namespace, name))
