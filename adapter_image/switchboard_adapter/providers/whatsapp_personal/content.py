"""Turn the content of a WhatsApp message into text for an agent."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.unknown_fields import UnknownFieldSet

from switchboard_adapter.providers.shared.content import (
    UNSUPPORTED,
    VOICE_MESSAGE,
    after_notes,
    note,
    words_in,
)
from switchboard_adapter.providers.shared.formatting import from_single_marks
from switchboard_adapter.providers.whatsapp_personal.sdk import e2e

DESCRIBED = {
    "imageMessage": ("photo", ()),
    "videoMessage": ("video", ()),
    "ptvMessage": ("video message", ()),
    "audioMessage": ("audio", ()),
    "documentMessage": ("file", ("fileName",)),
    "stickerMessage": ("sticker", ()),
    "locationMessage": (
        "location",
        ("name", "address", "degreesLatitude", "degreesLongitude", "comment"),
    ),
    "liveLocationMessage": ("live location", ("degreesLatitude", "degreesLongitude")),
    "contactMessage": ("contact", ("displayName", "vcard")),
    "contactsArrayMessage": ("contacts", ("contacts",)),
    "eventMessage": ("event", ("name", "description", "startTime", "endTime", "location")),
    "groupInviteMessage": ("group invitation", ("groupName",)),
    "pollCreationMessage": ("poll", ("name", "options")),
    "pollCreationMessageV2": ("poll", ("name", "options")),
    "pollCreationMessageV3": ("poll", ("name", "options")),
    "pollCreationMessageV5": ("poll", ("name", "options")),
    "pollCreationMessageV6": ("poll", ("name", "options")),
}

# Keys, edits, deletions, reactions, votes and the like: nobody has written anything new.
SILENT = {
    "albumMessage",
    "call",
    "callLogMesssage",
    "encEventResponseMessage",
    "encReactionMessage",
    "fastRatchetKeySenderKeyDistributionMessage",
    "groupRootKeyShare",
    "groupStatusMentionMessage",
    "groupStatusMessage",
    "groupStatusMessageV2",
    "keepInChatMessage",
    "limitSharingMessage",
    "messageContextInfo",
    "messageHistoryBundle",
    "messageHistoryNotice",
    "pinInChatMessage",
    "placeholderMessage",
    "pollUpdateMessage",
    "protocolMessage",
    "reactionMessage",
    "rootSecretDistributeMessage",
    "secretEncryptedMessage",
    "senderKeyDistributionMessage",
    "statusMentionMessage",
    "statusNotificationMessage",
    "stickerSyncRmrMessage",
}

WRAPPERS = (
    "associatedChildMessage",
    "botInvokeMessage",
    "documentWithCaptionMessage",
    "ephemeralMessage",
    "groupMentionedMessage",
    "lottieStickerMessage",
    "pollCreationMessageV4",
    "spoilerMessage",
)

# These accompany messages of any kind.
_COMPANIONS = {"messageContextInfo", "senderKeyDistributionMessage"}
_UNKNOWN = "unknown"
_WORDS = {
    *("body", "caption", "contentText", "conversation", "description", "displayName"),
    *("footerText", "hydratedContentText", "hydratedFooterText", "hydratedTitleText", "message"),
    *("messageText", "name", "optionName", "orderTitle", "selectedDisplayText", "text", "title"),
}
_IN_VCARD = re.compile(r"^(?:\w+\.)?(?:TEL|EMAIL)[^:\n]*:(.+?)\r?$", re.MULTILINE)
_MAX_SECONDS = 2**35


class Body:
    """The one part of a message that people see. `kind` is empty if there is no such part."""

    def __init__(self, message: e2e.Message) -> None:
        parts = [each for each in message.ListFields() if each[0].name not in SILENT]
        while parts and parts[0][0].name in WRAPPERS:
            inner = parts[0][1].message.ListFields()
            parts = [each for each in inner if each[0].name not in SILENT]
        self.kind: str = parts[0][0].name if parts else ""
        self.part: Any = parts[0][1] if parts else None
        if not parts and _is_newer_than_the_library(message):
            self.kind = _UNKNOWN

    @property
    def context(self) -> e2e.ContextInfo:
        """Return the part's context, which holds its quote, its mentions and its timer."""
        context = getattr(self.part, "contextInfo", None)
        return context if isinstance(context, e2e.ContextInfo) else e2e.ContextInfo()

    @property
    def written(self) -> str:
        """Return the text or the caption that the sender typed."""
        if self.kind == "conversation":
            return str(self.part)
        field = "text" if self.kind == "extendedTextMessage" else "caption"
        return str(getattr(self.part, field, ""))

    def text(self, written: str) -> str:
        """Return `written` as Markdown, after a note that describes any media."""
        return after_notes([self._description()], from_single_marks(written))

    def _description(self) -> str | None:
        if self.kind in ("", "conversation", "extendedTextMessage"):
            return None
        if self.kind == "audioMessage" and self.part.PTT:
            return VOICE_MESSAGE
        if self.kind == _UNKNOWN:
            return note(UNSUPPORTED)
        if self.kind not in DESCRIBED:
            kind = re.sub("(?=[A-Z])", " ", self.kind.replace("Message", "")).lower()
            return note(UNSUPPORTED, kind, *(it for it in _words(self.part) if it != self.written))
        name, details = DESCRIBED[self.kind]
        return note(name, *(each for field in details for each in _details(self.part, field)))


def _is_newer_than_the_library(message: e2e.Message) -> bool:
    known = {field.name for field, _ in message.ListFields()}
    return known <= _COMPANIONS and len(UnknownFieldSet(message)) > 0


def _details(part: Any, field: str) -> Iterator[object]:
    value = getattr(part, field)
    if field == "options":
        yield " / ".join(each.optionName for each in value)
    elif field == "contacts":
        for contact in value:
            yield from (contact.displayName, *_IN_VCARD.findall(contact.vcard))
    elif field == "vcard":
        yield from _IN_VCARD.findall(value)
    elif field == "location":
        yield from (value.name, value.address)
    elif field.endswith("Time"):
        if 0 < value < _MAX_SECONDS:
            yield f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M} UTC"
    elif part.HasField(field):
        yield value


def _words(part: Any) -> list[str]:
    """Return the texts in a part of any kind, without those of the message that it quotes."""
    fields = MessageToDict(part, preserving_proto_field_name=True)
    fields.pop("contextInfo", None)
    return words_in(fields, _WORDS)
