"""Install each third-party server into a folder of its own."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hack.paths import TOOLS
from hack.shell import run, say

REQUIREMENTS = Path(__file__).parent / "requirements"
"""Holds NAME.txt for each server that is a Python package."""


def folder(name: str) -> Path:
    """Return where a server is installed."""
    return TOOLS / "interop" / name


def installers() -> dict[str, Callable[[], None]]:
    """Return, by each server's name, the function that installs it unless it is up to date."""
    return {file.stem: partial(_python_server, file) for file in sorted(REQUIREMENTS.glob("*.txt"))}


def _python_server(requirements: Path) -> None:
    def install(target: Path) -> None:
        uv = Path(sys.executable).with_name("uv")
        run(uv, "venv", "--python", sys.executable, target)
        run(uv, "pip", "install", "--python", target, "--requirements", requirements)

    _once(requirements.stem, requirements.read_text(), install)


def _once(name: str, version: str, install: Callable[[Path], None]) -> None:
    """Install into an empty folder, unless this version has been installed there completely."""
    target = folder(name)
    stamp = target / ".installed"
    if stamp.exists() and stamp.read_text() == version:
        return
    say(f"Installing {name} (once)")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    install(target)
    stamp.write_text(version)
