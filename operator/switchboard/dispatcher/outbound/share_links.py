"""Provides share URLs, which show a whole reply where a platform takes only one short message."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.domain.access.authorizer import Authorizer
from switchboard.domain.access.urls import digest
from switchboard.domain.channel.naming import public_url_of
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.resource import Key
from switchboard.store.access import access
from switchboard.store.database import Pool
from switchboard.store.outbound import share_links
from switchboard.store.outbound.deliveries import Offer
from switchboard.store.outbound.share_links import SharedMessage
from switchboard_adapter.contract.frames import Deliver

SHARE_PATH = "/r/{token}"
LIFETIME = timedelta(days=7)


@dataclass(frozen=True, kw_only=True)
class ShareLinks:
    """Creates share URLs, and reads the messages that they show."""

    db: Pool
    catalog: Catalog
    access_checker: AccessChecker
    public_url: str | None

    async def with_share_url(self, key: Key, offer: Offer) -> Deliver:
        """Returns the offer's frame, with a share URL if the platform may cut the reply.

        Only the adapter knows whether a reply fits. Nobody learns a URL that the adapter does not
        use. A prompt gets no URL and is sent whole, because nobody should approve text that was cut
        off.
        """
        channel, public_url = self.catalog.channels.get(key), self.public_url
        if not channel or channel.declaration.abilities.long_replies:
            return offer.frame
        if public_url is None or offer.reply_id is None:
            return offer.frame
        token = secrets.token_urlsafe(16)
        await share_links.add(self.db, digest(token), offer.reply_id, LIFETIME)
        url = public_url_of(public_url, SHARE_PATH.format(token=token))
        return offer.frame.model_copy(update={"full_text_url": url})

    async def shared_messages(self, token: str, *, most: int) -> list[SharedMessage]:
        """Returns the messages that a share URL shows, newest first.

        The list is empty once the URL's recipient has lost access.
        """
        recipient = await access.recipient_of_share_link(self.db, digest(token))
        if recipient is None or await self.access_checker.refusal_after_lookup(
            recipient, Authorizer.check_delivery
        ):
            return []
        return await share_links.read(self.db, digest(token), most=most)
