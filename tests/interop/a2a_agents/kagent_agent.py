"""Two agents on kagent's Python runtime, and a stand-in for the API of kagent's controller.

The agents are served under the paths that the controller gives them. Like the controller, the
stand-in keeps a session under its id and its user.
"""

import os

from a2a.types import AgentCapabilities, AgentCard
from deploying import deploy, deployments
from drawing import draw
from fastapi import FastAPI, HTTPException, Request
from kagent.adk import KAgentApp
from kagent.adk._approval import make_approval_callback, strip_confirmation_parts_callback
from kagent.adk.types import AgentConfig

ORIGIN = os.environ["KAGENT_URL"]


def agent_app(name, **settings):
    model = {"type": "openai", "model": "scripted", "base_url": os.environ["OPENAI_BASE_URL"]}
    config = AgentConfig(model=model, description=name, instruction="Help.", **settings)

    def make_agent():
        # A declared agent gets its tools from MCP servers, with these two callbacks.
        agent = config.to_agent(name)
        agent.tools += [deploy, deployments]
        agent.before_tool_callback = make_approval_callback({"deploy"})
        agent.before_model_callback = [strip_confirmation_parts_callback, draw]
        return agent

    card = AgentCard(
        name=name,
        description=name,
        version="1",
        url=f"{ORIGIN}/api/a2a/kagent/{name.replace('_', '-')}/",
        capabilities=AgentCapabilities(streaming=True),
        skills=[],
        default_input_modes=["text"],
        default_output_modes=["text"],
    )
    return KAgentApp(make_agent, card, ORIGIN, name, stream=True, agent_config=config).build()


HELPER = {"name": "helper", "url": f"{ORIGIN}/api/a2a/kagent/helper"}
app = FastAPI()
app.mount("/api/a2a/kagent/helper", agent_app("helper"))
app.mount("/api/a2a/kagent/k8s-agent", agent_app("k8s_agent", remote_agents=[HELPER]))

sessions, tasks = {}, {}


def found(store, key):
    if key not in store:
        raise HTTPException(404)
    return store[key]


@app.post("/api/sessions")
async def create_session(request: Request):
    session = await request.json()
    sessions[session["id"], session["user_id"]] = {"session": session, "events": []}
    return {"data": session}


@app.get("/api/sessions/{session_id}")
async def get_session(session_id: str, user_id: str):
    return {"data": found(sessions, (session_id, user_id))}


@app.post("/api/sessions/{session_id}/events")
async def add_event(session_id: str, user_id: str, request: Request):
    found(sessions, (session_id, user_id))["events"].append(await request.json())


@app.post("/api/tasks")
async def save_task(request: Request):
    task = await request.json()
    tasks[task["id"]] = task


@app.get("/api/tasks/{task_id}")
async def get_task(task_id: str):
    return {"error": False, "data": found(tasks, task_id)}


@app.get("/users")
async def users_of_sessions():
    return [user for _, user in sessions]
