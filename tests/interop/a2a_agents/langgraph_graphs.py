"""Two graphs for LangGraph Server. They differ in how they ask for several approvals."""

from deploying import deploy, deployments
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langgraph.types import interrupt


def city() -> str:
    """Asks for a city, and then for a street."""
    return repr(interrupt("Which city?") + interrupt("Which street?"))


def confirm() -> str:
    """Asks for a yes or a no, with a schema."""
    return repr(interrupt({"question": "Send it?", "to": "Bob"}, response_schema=bool))


def proceed() -> str:
    """Asks for a yes or a no, without a schema."""
    return "went on" if interrupt("Go on?") else "stopped"


def colour() -> str:
    """Asks for one of two colours."""
    return repr(interrupt({"question": "Which colour?", "options": ["red", "blue"]}))


@wrap_model_call
async def draw(request, handler):
    if request.messages[-1].text != "draw":
        return await handler(request)
    picture = {"type": "image", "base64": "R0lGODlh", "mime_type": "image/gif"}
    return AIMessage([{"type": "text", "text": "Here."}, picture])


def graph(**approvals):
    return create_agent(
        ChatOpenAI(model="scripted"),
        [deploy, deployments, city, confirm, proceed, colour],
        middleware=[draw, HumanInTheLoopMiddleware({"deploy": True}, **approvals)],
    )


agent = graph()
per_call = graph(interrupt_mode="per_call")
