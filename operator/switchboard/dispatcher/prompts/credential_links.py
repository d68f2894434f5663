"""Creates the one-time URL that answers a credential prompt, and decides where it may be sent."""

from dataclasses import replace
from datetime import UTC, datetime

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.domain.access.authorizer import Authorizer
from switchboard.domain.access.urls import digest
from switchboard.domain.channel.naming import public_url_of
from switchboard.domain.conversation.messages import OutboundMessage, direct_chat, direct_location
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.prompts import rendering
from switchboard.domain.prompts.prompts import Prompt, PromptKind, StoredPrompt
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.notices import Notices
from switchboard.store import prompts
from switchboard.store.access import access
from switchboard.store.database import Pool
from switchboard_adapter.contract.platforms import DECLARATIONS

CREDENTIAL_PATH = "/credentials/{token}"


def lacks_page(catalog: Catalog, public_url: str | None, turn: Turn, prompt: Prompt) -> bool:
    """Says whether this is a credential prompt whose page the person cannot be sent to."""
    if prompt.kind is not PromptKind.CREDENTIAL or turn.destination is None:
        return False
    if catalog.abilities(turn.channel).calls:  # Nobody can follow a link read aloud.
        return True
    return public_url is None or _own_session(turn) is None


def with_page(
    public_url: str | None,
    turn: Turn,
    prompt: Prompt,
    question: OutboundMessage,
    token: str,
    notices: Notices,
) -> tuple[OutboundMessage, OutboundMessage | None]:
    """Adds the page's URL to the question, or to a second message for the person's direct chat.

    Anyone who has the URL can answer, so it goes only to a direct chat and into no transcript.
    """
    url = public_url_of(public_url or "", CREDENTIAL_PATH.format(token=token))
    link = rendering.with_link(prompt, url, notices)
    if turn.session == _own_session(turn):
        return replace(question, shown=link), None
    apart = replace(question, to=direct_chat(turn.author.address), kind=None, text=link)
    return replace(question, shown=rendering.link_sent_separately(prompt, notices)), apart


async def prompt_for_token(
    db: Pool, access_checker: AccessChecker, token: str
) -> StoredPrompt | None:
    """Returns the prompt that a URL's token names, while it is open and its asker has access."""
    asked = await prompts.by_page(db, digest(token))
    if asked is None or not asked.is_open(datetime.now(UTC)):
        return None
    asker = await access.asker_of_prompt(db, asked.id)
    if asker is None or await access_checker.refusal_after_lookup(asker, Authorizer.check_turn):
        return None
    return asked


def _own_session(turn: Turn) -> str | None:
    """Returns the session of the author's direct chat, or None if they are on another platform.

    Several providers can share one platform.
    """
    provider, address = (turn.session or "").partition(":")[0], turn.author.address
    declaration = DECLARATIONS.get(provider)
    platform = (declaration and declaration.platform) or provider
    return (
        direct_location(provider, address).session if address.startswith(f"{platform}:") else None
    )
