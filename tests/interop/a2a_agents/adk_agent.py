"""An agent on Google ADK. `app` has ADK's defaults, and `streaming_app` streams its text."""

from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from deploying import deploy, deployments
from drawing import draw
from fastapi.openapi.models import OAuth2, OAuthFlowAuthorizationCode, OAuthFlows
from google.adk.a2a.converters.request_converter import convert_a2a_request_to_agent_run_request
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.executor.config import A2aAgentExecutorConfig
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.agents.run_config import StreamingMode
from google.adk.auth import AuthConfig, AuthCredential, AuthCredentialTypes, OAuth2Auth
from google.adk.models.lite_llm import LiteLlm
from google.adk.tools import (
    FunctionTool,
    LongRunningFunctionTool,
    ToolContext,
    get_user_choice,
    request_input,
)


def refund(amount: int) -> dict:
    """Asks a manager to approve a refund."""
    return {"status": "pending"}


def calendar(tool_context: ToolContext) -> str:
    """Reads the user's calendar."""
    flow = OAuthFlowAuthorizationCode(
        authorizationUrl="https://id.invalid/authorize", tokenUrl="https://id.invalid/token"
    )
    client = OAuth2Auth(client_id="calendar", client_secret="client-s3cret")
    tool_context.request_credential(
        AuthConfig(
            auth_scheme=OAuth2(flows=OAuthFlows(authorizationCode=flow)),
            raw_auth_credential=AuthCredential(auth_type=AuthCredentialTypes.OAUTH2, oauth2=client),
        )
    )
    return "The user has to sign in."


def streaming_request(*arguments):
    request = convert_a2a_request_to_agent_run_request(*arguments)
    request.run_config.streaming_mode = StreamingMode.SSE
    return request


agent = Agent(
    name="sample",
    model=LiteLlm("openai/scripted"),
    before_model_callback=draw,
    tools=[
        FunctionTool(deploy, require_confirmation=True),
        LongRunningFunctionTool(refund),
        *(deployments, calendar, get_user_choice, request_input),
    ],
)

app = to_a2a(agent)

streaming_app = to_a2a(
    agent,
    agent_card=AgentCard(
        name="sample",
        capabilities=AgentCapabilities(streaming=True),
        supported_interfaces=[
            AgentInterface(
                url="http://localhost:8000/", protocol_binding="JSONRPC", protocol_version="1.0"
            )
        ],
    ),
    agent_executor_factory=lambda runner: A2aAgentExecutor(
        runner=runner,
        config=A2aAgentExecutorConfig(request_converter=streaming_request),
        force_new_version=True,
    ),
)
