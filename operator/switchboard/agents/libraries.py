"""Loads a protocol's libraries only when an Agent needs them, as they cost seconds and memory."""

import asyncio
import importlib
import logging
import threading
import warnings
from types import ModuleType

from switchboard.resources.agent import AgentSpec

# These log bodies, URLs and arguments, some even as errors. "client" is the MCP session's.
_LOGGERS = ("a2a", "anthropic", "client", "httpx", "httpx2", "mcp", "openai", "pydantic_ai")

_importing = threading.Lock()
_loaded: dict[str, ModuleType] = {}


async def load(spec: AgentSpec) -> None:
    """Imports the modules that the Agent's protocol needs."""
    for name in _modules(spec):
        await load_module(f"{__package__}.{name}")


async def load_module(name: str) -> ModuleType:
    """Imports a module in a thread, so that the event loop goes on renewing turn leases."""
    if name not in _loaded:
        _loaded[name] = await asyncio.to_thread(_import, name)
    return _loaded[name]


def _modules(spec: AgentSpec) -> list[str]:
    if spec.model:
        vendors = (each.vendor for each in (spec.model, *spec.model.fallbacks))
        return ["model.turn", *(f"model.{vendor}" for vendor in vendors)]
    return ["a2a.turn"] if spec.a2a else []


def _import(name: str) -> ModuleType:
    # Two threads that import the same packages in different orders can see them half made.
    with _importing:
        _silence()
        return importlib.import_module(name)


def _silence() -> None:
    for name in _LOGGERS:
        # Not by level: OPENAI_LOG and its like would set that again.
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
