"""The link: one WebSocket from an adapter to a dispatcher, carrying JSON frames.

The adapter presents its token as a bearer token and says Hello; the dispatcher says Welcome or
closes. Every Request gets an Ack once its effect is committed. A Request that got none is sent
again on the next link, so each must be safe to repeat.
"""

from enum import IntEnum, StrEnum
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, JsonValue, TypeAdapter

from switchboard_adapter.contract.free_form import bounded
from switchboard_adapter.contract.membership import MAX_GROUPS, GroupNames, Membership
from switchboard_adapter.contract.messages import (
    Button,
    ChatMove,
    Destination,
    Message,
    MessageEdit,
)
from switchboard_adapter.contract.model import Id, Label, Model, Text
from switchboard_adapter.contract.notices import AdapterNotices
from switchboard_adapter.contract.report import Report
from switchboard_adapter.contract.retry import RetryPolicy

MAX_FILE_BYTES = 10 * 2**20
TOO_LARGE = f"it is larger than {MAX_FILE_BYTES // 2**20} MiB"

OVER_DRAFT_BUDGET = "the account's budget for drafts is used up"
"""The refusal of a Draft that is worth offering again."""

PIECE_BYTES = 2**19
"""A file crosses in pieces, so that it delays no message and fills no dispatcher's memory."""

MAX_DOWNLOADS = 4
"""How many attachments an adapter fetches at once."""

MAX_EARLIER_MESSAGES = 100
"""How many earlier messages an adapter fetches from a group, and as many from its thread."""

MAX_EARLIER_TEXT_LENGTH = 4000


VERSION = 1
MAX_FRAME_BYTES = 16 * 2**20
MAX_MESSAGES_PER_FRAME = 100
MAX_EVENT_BYTES = 8192
HEARTBEAT_SECONDS = 10
UNREADY_AFTER_SECONDS = 30
"""How long an adapter stays ready without a link: longer than a dispatcher takes to restart."""

_BYTES_AS_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Dismissal(IntEnum):
    """The close codes that tell an adapter to leave its platform. Any other means "dial again"."""

    FENCED = 4001
    DISABLED = 4002
    UNSUPPORTED_VERSION = 4003


class Hello(Model):
    """Opens a link. It is the adapter's first frame."""

    type: Literal["hello"] = "hello"
    version: int = VERSION

    process: Id
    """An id that is new at each start. It shows whether the adapter still has its earlier work."""

    revision: Id
    """The revision that the adapter was launched with."""

    memberships: bool = False
    """The adapter knows the frames about memberships, which an older one would ignore."""


class Request(Model):
    """A frame from the adapter that the dispatcher answers with an Ack."""

    seq: int = 0
    """A number that the adapter chooses, and that the Ack repeats."""


class Qr(Model):
    """The QR code that a person scans to link the adapter to their account."""

    content: str = Field(pattern=r"^[!-~]+$", max_length=2048, repr=False)
    expires_at: AwareDatetime


class Reported(Request):
    """Tells the dispatcher the state of the adapter's connection."""

    type: Literal["report"] = "report"
    report: Report

    qr: Qr | None = None
    """The QR code while the state is Linking. It goes to the Pairing, never to the Channel."""


class Subscription(Model):
    """A stream of events for several accounts, which gives each event to only one consumer."""

    id: Id
    """The platform's id for the stream, such as the id of a Slack app."""

    credentials: Id
    """A digest of the credentials that open the stream."""


class Claim(Request):
    """Asks for the sole use of an account. The Ack has a refusal if another Channel holds it."""

    type: Literal["claim"] = "claim"

    account: Id
    """The platform's id for the bot, app or number."""

    name: Label
    """The name that people know the account by, such as `@my_bot`."""

    credentials: Id
    """A digest of the credentials alone."""

    subscription: Subscription | None = None
    """A stream that is claimed with the account, since a second consumer would take its events."""


class Received(Request):
    """Carries messages, oldest first. The platform may be acknowledged once the Ack has come."""

    type: Literal["received"] = "received"
    messages: tuple[Message, ...] = Field(max_length=MAX_MESSAGES_PER_FRAME, fail_fast=True)

    moves: tuple[ChatMove, ...] = Field(
        default=(), max_length=MAX_MESSAGES_PER_FRAME, fail_fast=True
    )
    """Groups that have a new id. They are recorded before the messages are admitted."""

    edits: tuple[MessageEdit, ...] = Field(
        default=(), max_length=MAX_MESSAGES_PER_FRAME, fail_fast=True
    )
    """Changes to earlier messages. They are applied after the messages are admitted."""

    cursor: Id | None = None
    """Is stored with the messages, for `Resume`. It must name no sender: strangers move it too."""

    memberships: tuple[Membership, ...] = Field(
        default=(), max_length=MAX_MESSAGES_PER_FRAME, fail_fast=True
    )
    """The groups of the senders that an earlier Ack called `undecided`."""


class Followup(Request):
    """Carries what the platform says later about a message that it had accepted."""

    type: Literal["followup"] = "followup"
    message_id: Id

    refusal: Label | None = None
    """Makes the message a dead letter. Unset means that the message has reached the person."""


class Emitted(Request):
    """Carries an adapter's own event. The Ack has a refusal if the event is not published."""

    type: Literal["event"] = "event"

    id: Id
    """New for each event, so that a repeat is published once."""

    name: str = Field(pattern=r"^[A-Za-z0-9][-A-Za-z0-9_.:]*$", max_length=64)

    data: Annotated[dict[str, JsonValue], bounded(MAX_EVENT_BYTES)] = Field(default={}, repr=False)
    """Up to 16 levels and 8 KiB of JSON."""


class Outcome(StrEnum):
    """Says whether a delivery is partly sent, fully sent or refused."""

    PARTIAL = "Partial"
    SENT = "Sent"
    REFUSED = "Refused"


class Receipt(Request):
    """Says how far a delivery has come. The next chunk waits for the Ack."""

    type: Literal["receipt"] = "receipt"
    delivery: int = Field(ge=0, lt=2**63)
    outcome: Outcome

    chunks_sent: int = Field(ge=0, lt=2**31)
    """The chunks sent from the start of the text, including those of an earlier process."""

    repeats: int = Field(default=0, ge=0, lt=2**31)
    """Sends made again, since the last receipt, because their outcome was unknown."""

    refusal: Label | None = None

    message_id: Id | None = None
    """The platform's id for the last chunk, by which a later delivery can replace it."""


class Fetch(Model):
    """Asks for an admitted turn's attachment. Each new link asks again for what is missing."""

    type: Literal["fetch"] = "fetch"
    attachment: int
    handle: str = Field(repr=False)


class Fetched(Request):
    """Carries a piece of an attachment. The next piece waits for the Ack, and a refusal there ends
    the transfer.
    """

    model_config = _BYTES_AS_BASE64

    type: Literal["fetched"] = "fetched"
    attachment: int = Field(ge=0, lt=2**63)
    start: int = Field(default=0, ge=0, le=MAX_FILE_BYTES)
    data: bytes = Field(default=b"", max_length=PIECE_BYTES, repr=False)
    more: bool = False

    refusal: Label | None = None
    """Why the attachment cannot be fetched. The agent is told."""


class Read(Request):
    """Asks for a piece of a delivery's file. The Ack has no data if the file is gone."""

    type: Literal["read"] = "read"
    delivery: int = Field(ge=0, lt=2**63)
    start: int = Field(ge=0, le=MAX_FILE_BYTES)


class FetchContext(Model):
    """Asks a provider with `history` what a group wrote before an admitted message.

    Each new link asks again for what is missing.
    """

    type: Literal["fetchContext"] = "fetchContext"
    id: int
    to: Destination

    before: Id
    """The id of the admitted message."""

    since: AwareDatetime
    """Outside the thread, older messages are not wanted."""

    groups: GroupNames = ()
    """The groups in which the senders are to be looked up."""


class ContextFetched(Request):
    """Answers a FetchContext."""

    type: Literal["contextFetched"] = "contextFetched"
    id: int = Field(ge=0, lt=2**63)

    messages: tuple[Message, ...] = Field(
        default=(), max_length=2 * MAX_EARLIER_MESSAGES, fail_fast=True, repr=False
    )
    """Oldest first. Those of the thread, including the one that began it, name the thread."""

    failed: bool = False
    """The messages cannot be fetched. The agent is told."""

    memberships: tuple[Membership, ...] = Field(
        default=(), max_length=2 * MAX_EARLIER_MESSAGES, fail_fast=True
    )
    """The groups of the senders that could be looked up in time."""


class LookUpMembership(Model):
    """Asks a provider with `memberships` which of some groups a person is in.

    The adapter tries until it has an answer. Each new link asks again for what is missing.
    """

    type: Literal["lookUpMembership"] = "lookUpMembership"
    address: Id

    chat: Id
    """A chat in which the person has written, for a platform that knows people only by chat."""

    groups: GroupNames


class MembershipLookedUp(Request):
    """Answers a LookUpMembership."""

    type: Literal["membershipLookedUp"] = "membershipLookedUp"
    membership: Membership


class CheckGroups(Model):
    """Asks a provider with `memberships` whether these groups can be looked up."""

    type: Literal["checkGroups"] = "checkGroups"
    groups: GroupNames


class GroupsChecked(Request):
    """Answers a CheckGroups."""

    type: Literal["groupsChecked"] = "groupsChecked"

    faults: dict[Id, Label] = Field(default={}, max_length=MAX_GROUPS)
    """The cause and the cure for each group that cannot be looked up."""


class Configure(Model):
    """Carries the settings that can change without a restart."""

    type: Literal["configure"] = "configure"
    retry: RetryPolicy

    retry_request: Label | None = None
    """The retry annotation. It is never parsed: any new value is one request."""

    notices: AdapterNotices = Field(default_factory=AdapterNotices)
    """The Channel's wording of the sentences that an adapter writes by itself."""


class Welcome(Model):
    """Accepts a link. It is the dispatcher's first frame."""

    type: Literal["welcome"] = "welcome"
    version: int = VERSION
    configuration: Configure

    last_report: Report | None = None
    """The last report of any pod, so that a failure and the retry count outlive a pod."""

    account: Id | None = None
    """The account that the Channel holds. An adapter that is using another must claim again."""


class Resume(Model):
    """Tells an adapter where to catch up on what it missed. A new account starts with no cursor."""

    cursor: Id | None = None

    places: tuple[Destination, ...] = ()
    """The owner's chats, and then the other chats that were active most recently."""


class Ack(Model):
    """Answers a request, once the effect of that request is committed."""

    model_config = _BYTES_AS_BASE64

    type: Literal["ack"] = "ack"
    seq: int
    refusal: Label | None = None

    resume: Resume | None = None
    """Is set in the answer to a Claim that is granted."""

    data: bytes | None = Field(default=None, repr=False)
    """Is set in the answer to a Read."""

    undecided: tuple[Id, ...] | None = None
    """In the answer to a Received: the first addresses of the senders whose groups must be known.
    Their messages and edits, and the cursor, are not stored. The adapter sends them again with
    `memberships`."""

    groups: GroupNames | None = None
    """The groups in which the `undecided` senders are to be looked up."""


class Purpose(StrEnum):
    """What a delivery is for. The dispatcher uses only what the provider's abilities allow."""

    MESSAGE = "Message"
    """Takes the place of `replaces`, which is either edited to show its first chunk or removed."""

    PLACEHOLDER = "Placeholder"
    """Posts a silent message that a later delivery will replace. It is tried once."""

    DRAFT = "Draft"
    """Shows the first chunk of an unfinished reply in `replaces`. It is tried once."""

    TYPING = "Typing"
    """Shows that the bot is typing. It is tried once."""

    CORRECTION = "Correction"
    """Shows its last chunk in `replaces`, without buttons. It never posts."""

    REMOVAL = "Removal"
    """Deletes `replaces`."""


class OutboundFile(Model):
    """Describes the file of a delivery. The adapter gets the bytes with Read."""

    name: str
    content_type: str
    size: int

    url: str | None = Field(default=None, repr=False)
    """For a provider without `uploads`: where the platform can fetch it."""


class Deliver(Model):
    """Offers something to send. A conversation's next delivery waits until this is Sent or Refused.

    An offer holds only as long as its link. Each new link offers again whatever has no final
    receipt and may still be sent.
    """

    type: Literal["deliver"] = "deliver"
    id: int
    to: Destination

    account: Id | None = None
    """The Channel's account, once it is claimed. No other account may send this delivery."""

    purpose: Purpose = Purpose.MESSAGE

    text: Text = ""
    """The text, in Markdown."""

    activity: Text | None = None
    """For a Draft: what the agent is doing, in Markdown, for a platform with a status line."""

    buttons: tuple[Button, ...] = ()
    """The buttons, which go under the last chunk in this order."""

    file: OutboundFile | None = None
    """A Message sends this in place of its text."""

    full_text_url: str | None = None
    """For a provider without `long_replies`: where the text can be read if it has to be cut."""

    replaces: Id | None = None
    """The `messageId` of an earlier receipt. Unset if that delivery was refused."""

    chunks_sent: int = 0


class Withdraw(Model):
    """Takes back a delivery whose recipient has lost the right to read it.

    The adapter makes no further attempt and sends no further chunk, and gives a final receipt.
    """

    type: Literal["withdraw"] = "withdraw"
    delivery: int


AdapterRequest = Annotated[
    Reported
    | Claim
    | Received
    | Receipt
    | Followup
    | Fetched
    | Read
    | Emitted
    | ContextFetched
    | MembershipLookedUp
    | GroupsChecked,
    Field(discriminator="type"),
]
DispatcherFrame = Annotated[
    Welcome
    | Configure
    | Ack
    | Deliver
    | Withdraw
    | Fetch
    | FetchContext
    | LookUpMembership
    | CheckGroups,
    Field(discriminator="type"),
]

ADAPTER_REQUEST: TypeAdapter[AdapterRequest] = TypeAdapter(AdapterRequest)
DISPATCHER_FRAME: TypeAdapter[DispatcherFrame] = TypeAdapter(DispatcherFrame)
