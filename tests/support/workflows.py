"""Applies the Agents of examples/workflows/ to the rig."""

import yaml
from yarl import URL

from hack.paths import ROOT
from tests.support import resources

KEY = "the-workflows-key"


def use_example(rig, name, origin, *, key=KEY, flow=None):
    """Makes "assistant" the example's Agent, with its server at `origin`.

    `flow` replaces the last part of the URL's path, which names the chatflow or the workflow.
    """
    manifests = yaml.safe_load_all((ROOT / f"examples/workflows/{name}.yaml").read_text())
    (http,) = (it["spec"]["http"] for it in manifests if it["kind"] == "Agent")
    url = URL(http["url"])
    path = (url.with_name(flow) if flow else url).path
    rig.secret(name, token=key)
    rig.apply(resources.agent(http=http | {"url": origin + path}))


async def reply_to(line, text, chat=None, **details):
    """Writes a message, and gives the last message of the bot once its turn is over."""
    chat = chat or line.alice
    chat.write(text, **details)
    await line.settled()
    return chat.texts[-1]
