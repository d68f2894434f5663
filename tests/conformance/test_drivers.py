from switchboard_adapter.contract.platforms import DECLARATIONS
from switchboard_adapter.runtime.provider import (
    Editing,
    Files,
    GroupHistory,
    Linking,
    Memberships,
    Previews,
    Site,
    Typing,
    Webhooks,
)
from tests.conformance.discovery import DRIVERS
from tests.support import images


def test_every_declared_provider_has_a_driver():
    assert {driver.provider for driver in DRIVERS} == set(DECLARATIONS)


async def test_a_provider_has_the_methods_for_what_it_declares(platform, tmp_path):
    declaration = platform.declaration()
    settings = declaration.settings.model_validate(platform.settings)
    assert platform.webhooks == declaration.takes_webhooks(settings)
    assert set(platform.secret) == set(declaration.secret_keys)

    url = "https://switchboard.example/hooks/default/chat" if platform.webhooks else None
    module = images.provider_module(declaration)
    connection = module.provider(settings, Site(webhook_url=url, device_dir=tmp_path)).connection(
        platform.secret
    )
    await connection.close()
    assert isinstance(connection, Linking) == declaration.linked_device
    needed = {"edits": Editing, "files": Files, "typing": Typing, "webhooks": Webhooks}
    needed |= {"previews": Previews, "history": GroupHistory, "memberships": Memberships}
    for ability, methods in needed.items():
        assert isinstance(connection, methods) or not platform.can(ability), ability
