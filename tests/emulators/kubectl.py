"""As much of kubectl as the plugin uses. A script, whose cluster is the file `--kubeconfig`.

It really forwards ports. It writes its logins, calls, objects and process ids beside that file.
"""

import json
import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

words = [each for each in sys.argv[1:] if not each.startswith("--")]
flags = dict(each[2:].partition("=")[::2] for each in sys.argv[1:] if each.startswith("--"))
file = Path(flags.get("kubeconfig") or os.environ["KUBECONFIG"])
cluster = json.loads(file.read_text())


def record(name, value):
    with file.with_name(name).open("a") as log:
        print(json.dumps(value), file=log)


def require(right):
    if right in cluster["denied"]:
        sys.exit(f'Error from server (Forbidden): User "{cluster["user"]}" cannot {right}')


def config():
    name = flags.get("context", "here")
    if name not in cluster["contexts"]:
        sys.exit(f"error: cannot locate context {name}")
    context = {"name": name, "context": cluster["contexts"][name]}
    return {"contexts": [context], "clusters": [{"cluster": {"server": "https://127.0.0.1"}}]}


def pods():
    namespace = flags.get("namespace")
    require(f"list pods in {namespace or 'all'}")
    return {
        "items": [
            {
                "metadata": {"name": name, "namespace": pod["namespace"]},
                "spec": {"containers": [{"ports": [{"name": "api", "containerPort": 8080}]}]},
                "status": {"conditions": [{"type": "Ready", "status": str(pod["ready"])}]},
            }
            for name, pod in cluster["pods"].items()
            if namespace in (None, pod["namespace"])
        ]
    }


def create():
    request = json.load(sys.stdin)
    if request["kind"] == "CertificateSigningRequest":
        require("create logins")
        request["spec"]["username"] = cluster["user"]
        record("logins", request)
        return
    plural, name = request["kind"].lower() + "s", request["metadata"]["name"]
    require(f"create {plural}")
    if stored(plural, name).exists():
        sys.exit(f'Error from server (AlreadyExists): {plural} "{name}" already exists')
    save(plural, name, request)


def stored(resource, name):
    return file.with_name(f"{flags['namespace']}.{resource.partition('.')[0]}.{name}.json")


def save(resource, name, manifest):
    if "dry-run" not in flags:
        stored(resource, name).write_text(json.dumps(manifest))


def get(resource, name):
    require(f"get {resource}")
    if stored(resource, name).exists():
        print(stored(resource, name).read_text())


def listed(resources):
    items = []
    for resource in resources.split(","):
        require(f"list {resource}")
        items += [json.loads(it.read_text()) for it in file.parent.glob(stored(resource, "*").name)]
    return {"items": items}


def patch_data(resource, name):
    require(f"patch {resource}")
    manifest = json.loads(stored(resource, name).read_text())
    manifest["data"] |= json.loads(Path(flags["patch-file"]).read_text())["data"]
    save(resource, name, manifest)


def delete(resource, name):
    require(f"delete {resource}")
    if "dry-run" not in flags:
        stored(resource, name).unlink(missing_ok=True)


def pump(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def forward():
    require("port-forward")
    pod = cluster["pods"][words[1].removeprefix("pod/")]
    server = socket.create_server((flags["address"], int(words[2].partition(":")[0] or 0)))
    record("forwards", os.getpid())
    print(f"Forwarding from 127.0.0.1:{server.getsockname()[1]} -> 8080", flush=True)
    while True:
        near, _ = server.accept()
        try:
            far = socket.create_connection(("127.0.0.1", pod["port"]))
        except OSError:
            sys.exit("error: lost connection to pod")
        for ends in ((near, far), (far, near)):
            threading.Thread(target=pump, args=ends, daemon=True).start()


record("calls", sys.argv[1:])
match words:
    case ["config", "view", *_]:
        print(json.dumps(config()))
    case ["config", "get-contexts", *_]:
        print(*cluster["contexts"], sep="\n")
    case ["get", "pods", *_]:
        print(json.dumps(pods()))
    case ["auth", "whoami", *_]:
        print(json.dumps({"status": {"userInfo": {"username": cluster["user"]}}}))
    case ["create", "-f", "-"]:
        create()
    case ["get", resources]:
        print(json.dumps(listed(resources)))
    case ["get", resource, name, "-o", "json"]:
        get(resource, name)
    case ["patch", resource, name]:
        patch_data(resource, name)
    case ["delete", resource, name]:
        delete(resource, name)
    case ["port-forward", *_]:
        forward()
    case _:
        sys.exit(f"error: unknown command {words}")
