"""Install the servers, and run their tests in a network namespace that has only loopback.

Usage: python -m hack.interop [SERVER ...] [pytest's options]
"""

import os
import shutil
import sys
from itertools import takewhile

from hack.interop.servers import installers
from hack.shell import ToolError, exit_on_error


def main(arguments: list[str]) -> None:
    known = installers()
    chosen = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    if unknown := [name for name in chosen if name not in known]:
        raise ToolError(f"There is no server {unknown[0]}. Choose from {', '.join(known)}.")
    if not (shutil.which("unshare") and shutil.which("ip")):
        raise ToolError("These tests need Linux, with unshare (util-linux) and ip (iproute2).")
    for name in chosen or known:
        known[name]()
    tests = [f"tests/interop/test_{name}.py" for name in chosen] or ["tests/interop"]
    pytest = [sys.executable, "-m", "pytest", *tests, "--timeout", "600"]
    as_user = ["--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = ["unshare", "--net", *as_user, *with_loopback, *pytest, *arguments[len(chosen) :]]
    os.execvp(command[0], command)


if __name__ == "__main__":
    with exit_on_error():
        main(sys.argv[1:])
