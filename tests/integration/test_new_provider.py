"""A provider is its module, its declaration and its page. Nothing else knows it by name."""

import os
import re
import shutil
import subprocess
import sys

import yaml

from hack.paths import ROOT
from switchboard_adapter.contract.platforms import DECLARATIONS

ADAPTER = "adapter_image/switchboard_adapter"

PIGEON = {
    f"{ADAPTER}/contract/platforms/pigeon_post.py": """
from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import Model

class Settings(Model):
    loft: str
    "Where they land."
    reads_all: bool = False
    "It opens every letter."

DECLARATION = Declaration(
    name="pigeon-post", title="Pigeon Post", settings=Settings, abilities=Abilities(groups=True),
    secret_keys=("ring",), platform="pigeon", address_pattern="pigeon:[a-zA-Z]+",
    address_help="a bird's name", caseless_ids=True, hears_all_with="reads_all",
)
""",
    f"{ADAPTER}/providers/pigeon_post.py": """
def provider(settings, site):
    raise SystemExit(f"flying to {settings.loft}")
""",
    "docs/providers/pigeon-post.md": """
<!-- Its row in README.md
provider: pigeon-post
Connection: Wings
One message: 2 g
An outage loses: Birds: all
Tested against: Emulator
-->
""",
}

# One process, since each would compile the copy anew.
USE_IT = """
from hack import generate
generate.main()

from switchboard.cli.main import app
app("add pigeon-post coo --set loft=roof --dry-run --agent a".split(), standalone_mode=False)

from switchboard.cli.add.manifests import channel, checked
from switchboard.resources.channel import Channel
from switchboard.resources.validation import faults_in
spec = {"provider": "pigeon-post", "agentRef": {"name": "a"}, "secretRef": {"name": "s"}}
spec |= {"pigeonPost": {"loft": "roof"}, "pairing": {"addresses": ["pigeon:Percy"]}}
assert checked("coo", spec).spec.pairing.addresses == ("pigeon:percy",)
[(_, cause)] = faults_in(Channel, channel("coo", spec | {"groups": "Always"}))
assert "needs pigeonPost.readsAll: true" in cause

from switchboard_adapter.main import main
main()
"""

LAUNCH = {"PROVIDER": "pigeon-post", "SETTINGS": '{"loft": "roof"}'} | dict.fromkeys(
    ("REVISION", "LINK_URL", "TOKEN_FILE", "SECRET_NAME", "SECRET_DIR"), "unused"
)


def copy_without_providers(copy):
    for folder in ("operator", "adapter_image", "hack", "docs"):
        unwanted = shutil.ignore_patterns("__pycache__", "images")
        shutil.copytree(ROOT / folder, copy / folder, ignore=unwanted)
    for each in DECLARATIONS.values():
        if each.platform:
            (copy / ADAPTER / "contract/platforms" / f"{each.module}.py").unlink()
            shutil.rmtree(copy / ADAPTER / "providers" / each.module)


def test_three_new_files_make_a_provider_and_the_rest_needs_none_of_the_others(tmp_path):
    copy_without_providers(tmp_path)
    for name, text in PIGEON.items():
        (tmp_path / name).write_text(text)

    env = os.environ | {f"SWITCHBOARD_{name}": value for name, value in LAUNCH.items()}
    env["PYTHONPATH"] = os.pathsep.join(("operator", "adapter_image"))
    command = (sys.executable, "-c", USE_IT)
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.stderr.endswith("flying to roof\n"), done.stderr
    assert yaml.safe_load(done.stdout)["spec"]["pigeonPost"] == {"loft": "roof"}
    assert "--from-file=ring=FILE" in done.stderr
    generated = {
        "crds/switchboard.chat_channels.yaml": "provider pigeon-post needs pigeonPost.loft",
        "crds/switchboard.chat_accesspolicies.yaml": "- pigeon-post",
        "docs/reference/channel.md": "| `spec.pigeonPost.loft` | string | required |"
        " Where they land. |",
        "docs/providers/README.md": "| [`pigeon-post`](pigeon-post.md) | Wings |"
        " No | No | No | Yes | Yes"
        " | 2 g | Birds: all | Emulator |",
    }
    for name, line in generated.items():
        assert line in (tmp_path / name).read_text()


def test_shared_code_asks_a_declaration_and_never_compares_a_providers_name():
    names = "|".join(name for name, each in DECLARATIONS.items() if each.platform)
    comparison = re.compile(rf"""(provider|platform)\W* (in|[!=]=+) \(?["']({names})["']""")
    folders = (ROOT / "operator", ROOT / ADAPTER / "runtime", ROOT / "charts")
    files = [
        it for each in folders for it in each.rglob("*") if it.suffix in (".py", ".js", ".tpl")
    ]
    assert files
    assert [file for file in files if comparison.search(file.read_text())] == []
