"""Says why a test turn failed, with a cure in terms of the questions and options of `add`."""

from switchboard.cli.add.agent.draft import AgentDraft
from switchboard.cli.output import Json
from switchboard.domain.conversation.failures import FailureKind

_CERTAIN = {
    FailureKind.KEY_REJECTED: "rejected the key. Check that it is whole and still valid.",
    FailureKind.QUOTA_EXHAUSTED: "says that the account has no credit. Add some.",
    FailureKind.RATE_LIMITED: "is limiting the rate of requests. Wait a minute.",
    FailureKind.TIMEOUT: "gave no answer in time. If it was loading the model, try again."
    " Otherwise allow more time, with `add agent` and --set timeoutSeconds=600.",
}
"""The failures whose kind says all that there is to know. Each text follows the server's name."""

_BROKE_OFF = (
    "failed, or gave no usable answer. Check that it has finished starting, that the URL is that"
    " of its API, and whether it needs http:// or https://."
)
_NO_CARD = (
    "has no agent card that leads to a usable agent. Give the URL under which"
    " /.well-known/agent-card.json is served, without a redirect."
)

_LIKELY = {
    "model": {
        FailureKind.UNAVAILABLE: _BROKE_OFF,
        FailureKind.MISCONFIGURED: "redirects, or cannot be used. Give the final URL.",
        FailureKind.INVALID_ANSWER: "did not answer as a model server does. Give the URL of its"
        " API, and not of its web page.",
        FailureKind.REQUEST_REJECTED: "rejected the request. Check the URL, the key, and that the"
        " model is a chat model.",
    },
    "a2a": {
        FailureKind.UNAVAILABLE: _BROKE_OFF,
        FailureKind.MISCONFIGURED: _NO_CARD,
        FailureKind.INVALID_ANSWER: _NO_CARD,
        FailureKind.REQUEST_REJECTED: "rejected the request. Check the URL in its agent card.",
    },
}
"""The likeliest cause of the other failures, for each protocol."""


def of_fault(fault: Json, *, on_cluster: bool) -> str:
    """Explains a fault that the dispatcher has found without running a turn."""
    message: str = fault["message"].removeprefix("spec.model: ").removeprefix("spec.a2a: ")
    cause = message.partition(";")[0]
    match fault["reason"]:
        case "UrlRefused" if "private address" in cause and on_cluster:
            return f"{message}, which is the chart's dispatcher.agentPrivateCidrs."
        case "UrlRefused" if "private address" in cause:
            return (
                f"{cause}. To allow its range, start `switchboard run` again with an option such as"
                " --agent-private-cidr 192.168.1.0/24."
            )
        case "McpServerFailed":
            return f"{cause}. Check that server, its URL and its key."
        case "UnknownTimeZone":
            return f"{message.rpartition('. ')[0]}."
        case "HostNotFound" if not on_cluster:
            return f"{cause.partition(' is ')[0]} is not in DNS. Check the URL and your network."
    return f"{message}."


def of_failure(record: Json, draft: AgentDraft, *, on_cluster: bool) -> str:
    """Explains the failure in a turn's record."""
    kind, server = FailureKind(record["failure"]["kind"]), draft.server
    if kind is FailureKind.MODEL_NOT_FOUND:
        return _unknown_model(draft)
    if kind is FailureKind.KEY_REJECTED and not draft.secret:
        return f"{server} wants a key. Give it when you are asked, or with --key-file."
    if kind in _CERTAIN:
        return f"{server} {_CERTAIN[kind]}"
    likely = _LIKELY[server.protocol].get(kind)
    cause = f"{server} {likely}" if likely else record["failure"]["explanation"]
    log = "The dispatcher's log" if on_cluster else "The output of `switchboard run`"
    return f"{cause} {log} has the details, under the reference {record['reference'][:8]}."


def of_silence(draft: AgentDraft, seconds: float) -> str:
    """Explains a turn for which the command has stopped waiting."""
    return f"{draft.server} gave no answer in {seconds:g} s. Check it, or give a longer --timeout."


def _unknown_model(draft: AgentDraft) -> str:
    server, model = draft.server, draft.spec["model"]["name"].partition(":")[2]
    cause = f"{server} does not know the model {model}."
    if server.is_vendor:
        return f"{cause} Copy the name from its list of models, and check that the key may use it."
    return (
        f"{cause} Check the name and the URL's path. With Ollama, `ollama list` shows the names,"
        " and `ollama pull` downloads a model."
    )
