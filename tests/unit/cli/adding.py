"""Runs `add` in this process."""

import yaml
from typer.testing import CliRunner

from switchboard.cli.main import app
from switchboard.standalone.added_manifests import RunSources
from switchboard.standalone.files.manifests import load
from tests.support.runner import agent


def add(arguments, stdin=""):
    result = CliRunner().invoke(app, ["add", *arguments.split()], stdin, catch_exceptions=False)
    assert "marker" not in result.output
    return result


class Run:
    """The state folder of a run that has one file. With --no-wait its API need not answer."""

    def __init__(self, folder):
        self.state, self.file = folder, folder / "own.yaml"
        self.has(agent())

    def has(self, *manifests):
        self.file.write_text(yaml.safe_dump_all(manifests))

    def add(self, arguments, stdin="marker\n"):
        return add(f"{arguments} --state {self.state} --no-wait", stdin)

    def added(self):
        manifests = load(RunSources([], self.state).read())
        return {kind: each.resource for (kind, _), each in manifests.items()}
