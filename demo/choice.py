"""Where the demo plays on this machine."""

from hack.cluster import Cluster, NoCluster, choose
from hack.cluster.kind import Kind
from hack.shell import ToolError, docker_answers

STAGES = ("kind", "onenode", "run")


def choose_cluster(asked: str, *, real_bot: bool) -> tuple[Cluster | None, str]:
    """The cluster, or None for `switchboard run`, and a sentence that says which and why."""
    if asked and asked not in STAGES:
        raise ToolError(f"DEMO must be one of {', '.join(STAGES)}, or unset")
    if asked == "run":
        return None, "Using switchboard run, with no cluster, as DEMO asks"
    try:
        cluster = choose()
    except NoCluster as refusal:
        if asked:
            raise
        return None, f"Using switchboard run. {refusal}"
    if asked and asked != cluster.name:
        # A checkout has one cluster, which the other commands must be able to find again.
        raise ToolError(f"DEMO={asked} cannot be had: {_why_not(asked)}")
    if real_bot and not cluster.reaches_internet:
        reason = "the one-node cluster has no route to the real Telegram"
        if asked:
            raise ToolError(f"Unset TELEGRAM_BOT_TOKEN, or use DEMO=run: {reason}")
        return None, f"Using switchboard run: no kind cluster is to be had, and {reason}"
    return cluster, f"Using {cluster.description}"


def _why_not(asked: str) -> str:
    if asked != Kind.name:
        return "a Docker engine answers, so this checkout uses kind"
    if docker_answers():
        return "the one-node cluster is running; delete it with: make cluster-down"
    return "no Docker engine answers"
