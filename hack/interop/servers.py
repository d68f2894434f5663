"""Install each third-party server into a folder of its own."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hack.paths import TOOLS
from hack.shell import (
    Argument,
    ToolError,
    install_debian_packages,
    is_root_on_debian,
    run,
    say,
    unpack_debian_packages,
)
from hack.tools import install_packages

REQUIREMENTS = Path(__file__).parent / "requirements"
"""Holds NAME.txt for each server that is a Python package."""

CONVERTER = Path(__file__).with_name("models.py")
CONVERTER_NEEDS = (
    "gguf~=0.19.0",
    "huggingface-hub~=2.8",
    "ml-dtypes~=0.7.0",
    "numpy~=2.4",
    "safetensors~=0.8.0",
)

NODE_SERVERS = {
    "flowise": "flowise@3.1.4",
    "n8n": "n8n@2.41.1",
    "twilio": "emulate@0.12.2",  # Later versions of this name are an unrelated package.
}


def folder(name: str) -> Path:
    """Return where a server is installed."""
    return TOOLS / "interop" / name


def installers() -> dict[str, Callable[[], None]]:
    """Return, by each server's name, the function that installs it unless it is up to date."""
    files = sorted(REQUIREMENTS.glob("*.txt"))
    return {
        "alertmanager": _alertmanager,
        "llama_cpp": _llama_cpp,
        "whisper_cpp": _whisper_cpp,
        **{name: partial(_node_server, name, package) for name, package in NODE_SERVERS.items()},
        **{file.stem: partial(_python_server, file) for file in files},
    }


def _alertmanager() -> None:
    package = "prometheus-alertmanager"

    def install(target: Path) -> None:
        if not shutil.which("apt-get"):
            raise ToolError("Alertmanager's tests need Debian or Ubuntu, whose package they use.")
        if is_root_on_debian():
            run("apt-get", "update", "-qq")
        unpack_debian_packages([package], target)

    _once("alertmanager", package, install)


def _llama_cpp() -> None:
    packages = ["llama.cpp ==9222 cpu*"]
    _model_server("llama_cpp", packages, "llama", "HuggingFaceTB/SmolLM2-135M-Instruct")


def _whisper_cpp() -> None:
    if not shutil.which("espeak-ng"):
        if not is_root_on_debian():
            raise ToolError("Whisper's tests speak with espeak-ng. Install the package espeak-ng.")
        install_debian_packages("espeak-ng")
    packages = ["whisper.cpp ==1.8.3", "ffmpeg"]
    _model_server("whisper_cpp", packages, "whisper", "openai/whisper-tiny")


def _node_server(name: str, package: str) -> None:
    node = "nodejs 24.*"

    def install(target: Path) -> None:
        install_packages([node], target)
        options = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
        path = {"PATH": f"{target / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        run("npm", "install", "--prefix", target, "--legacy-peer-deps", *options, package, env=path)

    _once(name, f"{node}\n{package}", install)


def _model_server(name: str, packages: list[str], kind: str, repository: str) -> None:
    """Install a server from conda-forge, with its model beside it as model.bin."""

    def install(target: Path) -> None:
        install_packages(packages, target)
        with tempfile.TemporaryDirectory(dir=target) as environment:
            python = _python_environment(Path(environment), *CONVERTER_NEEDS)
            run(python, CONVERTER, kind, repository, target / "model.bin")

    _once(name, "\n".join([*packages, repository, CONVERTER.read_text()]), install)


def _python_server(requirements: Path) -> None:
    def install(target: Path) -> None:
        _python_environment(target, "--requirements", requirements)

    _once(requirements.stem, requirements.read_text(), install)


def _python_environment(target: Path, *packages: Argument) -> Path:
    """Make a virtual environment with these packages, and return its Python."""
    uv = Path(sys.executable).with_name("uv")
    run(uv, "venv", "--python", sys.executable, target)
    run(uv, "pip", "install", "--python", target, *packages)
    return target / "bin" / "python"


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
