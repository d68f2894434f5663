"""Lists the servers that an Agent depends on."""

from switchboard.agents.failures import SecretMissing
from switchboard.resources.agent import AgentSpec, ServedModel, Transcription
from switchboard.resources.endpoint import Endpoint

_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def of_model(model: ServedModel) -> Endpoint:
    """Returns the model's endpoint, which is the vendor's own API unless `baseUrl` is set."""
    if model.base_url is None and model.secret_ref is None and not model.headers:
        raise SecretMissing("the vendor's API needs a key; set secretRef, or baseUrl")
    url = model.base_url or _VENDOR_URLS[model.vendor]
    return Endpoint(url=url, secret_ref=model.secret_ref, headers=model.headers)


def of_transcription(spec: Transcription) -> Endpoint:
    """Returns the endpoint of the transcription server."""
    return Endpoint(url=spec.base_url, secret_ref=spec.secret_ref, headers=spec.headers)


def models_of(spec: AgentSpec) -> dict[str, ServedModel]:
    """Returns the Agent's primary model and then its fallbacks, keyed by their fields."""
    if spec.model is None:
        return {}
    fallbacks = {f"spec.model.fallbacks[{n}]": it for n, it in enumerate(spec.model.fallbacks)}
    return {"spec.model": spec.model, **fallbacks}


def besides_models(spec: AgentSpec) -> dict[str, Endpoint]:
    """Returns each other endpoint of the Agent, keyed by the field of the spec that names it."""
    servers = spec.model.mcp_servers if spec.model else ()
    found: dict[str, Endpoint | None] = {
        "spec.a2a": spec.a2a,
        "spec.http": spec.http,
        **{f"spec.model.mcpServers[{each.name}]": each for each in servers},
        "spec.transcription": of_transcription(spec.transcription) if spec.transcription else None,
    }
    return {field: endpoint for field, endpoint in found.items() if endpoint}
