"""approvals and export."""

import json

import pytest

from tests.support.conversing import PAY, asking

pytestmark = pytest.mark.usefixtures("cluster")


async def test_approvals_are_listed_with_who_asked_and_who_decided(plugin, line, agent):
    assert "No past approvals in the namespace default" in (await plugin("approvals")).err
    agent.handler = asking(PAY)
    for answer in ("yes", "no"):
        for text in ("go", answer):
            line.alice.write(text)
            await line.settled()
    _, approved, denied = (
        " ".join(it.split()) for it in (await plugin("approvals")).out.splitlines()
    )
    assert "telegram:4242 (Alice) Approved telegram:4242 (Alice)" in approved
    assert denied.endswith("pay Pay?")
    filters = ("--outcome", "denied", "--since", "2020-01-01", "--decided-by", "telegram:4242")
    listed = json.loads((await plugin("approvals", *filters, "-o", "json")).out)
    assert [each["outcome"] for each in listed["items"]] == ["Denied"]
    assert "raise --limit" in (await plugin("approvals", "--limit", "1")).err
    assert "2026-03-01" in (await plugin("approvals", "--since", "yesterday")).err


async def test_an_export_goes_to_a_new_private_file_or_to_a_pipe(plugin, line, tmp_path):
    line.alice.write("Grüße")
    await line.settled()
    piped = json.loads((await plugin("export", "telegram:4242")).out)
    assert [each["text"] for each in piped["messages"]] == ["Grüße", "re: Grüße"]

    file = tmp_path / "alice.json"
    await plugin("export", "telegram:4242", "--file", str(file))
    assert json.loads(file.read_bytes())["messages"] == piped["messages"]
    assert file.stat().st_mode & 0o777 == 0o600
    again = await plugin("export", "telegram:4242", "--file", str(file))
    assert "exists already" in again.err
