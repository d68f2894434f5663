"""Where the rest of a reply can be read, on a platform that takes only one short message."""

import secrets
from datetime import timedelta

from switchboard.dispatcher.context import Context
from switchboard.domain.naming import public_link
from switchboard.domain.tokens import digest
from switchboard.resources.resource import Key
from switchboard.store import share_links
from switchboard.store.deliveries import Offer
from switchboard_adapter.contract.frames import Deliver

SHARE_PATH = "/r/{token}"
LIFETIME = timedelta(days=7)


async def with_link(context: Context, key: Key, offer: Offer) -> Deliver:
    """Only the adapter knows whether a reply fits. A link that it does not use is never known.

    A prompt gets none, and so goes whole: nobody should approve what was cut off.
    """
    channel, public_url = context.catalog.channels.get(key), context.settings.public_url
    if not channel or channel.declaration.abilities.long_replies:
        return offer.frame
    if public_url is None or offer.reply_id is None:
        return offer.frame
    token = secrets.token_urlsafe(16)
    await share_links.add(context.db, digest(token), offer.reply_id, LIFETIME)
    url = public_link(public_url, SHARE_PATH.format(token=token))
    return offer.frame.model_copy(update={"full_text_url": url})
