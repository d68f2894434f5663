"""Lists the servers that an Agent depends on."""

from switchboard.agents.failures import SecretMissing
from switchboard.resources.agent import AgentSpec, LanguageModel, Transcription
from switchboard.resources.endpoint import Endpoint

_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def of_model(model: LanguageModel) -> Endpoint:
    """Returns the model's endpoint, which is the vendor's own API unless `baseUrl` is set."""
    if model.base_url is None and model.secret_ref is None:
        raise SecretMissing("the vendor's API needs a key; set secretRef, or baseUrl")
    url = model.base_url or _VENDOR_URLS[model.name.partition(":")[0]]
    return Endpoint(url=url, secret_ref=model.secret_ref, headers=model.headers)


def of_transcription(spec: Transcription) -> Endpoint:
    """Returns the endpoint of the transcription server."""
    return Endpoint(url=spec.base_url, secret_ref=spec.secret_ref, headers=spec.headers)


def of_agent(spec: AgentSpec) -> dict[str, Endpoint]:
    """Returns each endpoint of the Agent, keyed by the field of the spec that names it."""
    found = _of_protocol(spec)
    if spec.transcription:
        found["spec.transcription"] = of_transcription(spec.transcription)
    return found


def _of_protocol(spec: AgentSpec) -> dict[str, Endpoint]:
    if spec.model:
        servers = {f"spec.model.mcpServers[{each.name}]": each for each in spec.model.mcp_servers}
        return {"spec.model": of_model(spec.model), **servers}
    remote = {"spec.a2a": spec.a2a, "spec.http": spec.http}
    return {field: endpoint for field, endpoint in remote.items() if endpoint}
