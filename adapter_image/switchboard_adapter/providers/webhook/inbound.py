"""Translate a webhook request to a Message."""

from collections.abc import Callable
from urllib.parse import parse_qsl

from switchboard_adapter.contract.messages import (
    Arrival,
    ConversationType,
    Message,
    MessageEdit,
    QuoteAuthor,
    Sender,
)
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH
from switchboard_adapter.providers.webhook import content, payloads
from switchboard_adapter.providers.webhook.outbound import REPLY_ID_PREFIX
from switchboard_adapter.providers.webhook.payloads import (
    InvalidWebhookRequest,
    Json,
    WebhookEnvelope,
    parse,
)

DEFAULT_SENDER = "caller"

_IN_QUERY = ("sender", "senderName", "chat", "thread")


def translate(
    body: bytes, query: str, *, fresh_id: str, notification_id: Callable[[str], str] | None = None
) -> Arrival:
    """Translate a request, or raise InvalidWebhookRequest.

    `notification_id` makes an id from the content of an alerting system's notification. Any other
    request that gives no id gets `fresh_id`.
    """
    envelope = _envelope(parse(body), query, notification_id)
    if not envelope.edited:
        return _message(envelope, envelope.id or fresh_id)
    if envelope.id is None:
        raise InvalidWebhookRequest('"id" is missing; give the id of the edited message', "id")
    return MessageEdit(message=_message(envelope, envelope.id))


def _message(envelope: WebhookEnvelope, message_id: str) -> Message:
    chat = envelope.chat or envelope.sender
    direct = chat == envelope.sender
    quoted = _quote_author(envelope)
    return Message(
        id=message_id,
        chat=chat,
        chat_name=None if direct else envelope.chat_name,
        thread=envelope.thread,
        conversation_type=ConversationType.DIRECT if direct else ConversationType.GROUP,
        sender=Sender(addresses=(f"webhook:{envelope.sender}",), name=envelope.sender_name),
        text=_text(envelope),
        quote=envelope.quote,
        quote_author=quoted,
        reply_to=envelope.reply_to,
        forwarded=envelope.forwarded,
        mentioned=envelope.mentioned or bool(quoted and quoted.is_agent),
        addresses_other=envelope.addresses_other and not direct,
    )


def _quote_author(envelope: WebhookEnvelope) -> QuoteAuthor | None:
    if (envelope.reply_to or "").startswith(REPLY_ID_PREFIX):
        return QuoteAuthor(is_agent=True)
    if not (envelope.quote_sender or envelope.quote_sender_name):
        return None
    address = envelope.quote_sender and f"webhook:{envelope.quote_sender}"
    return QuoteAuthor(address=address, name=envelope.quote_sender_name)


def _envelope(
    body: Json, query: str, notification_id: Callable[[str], str] | None
) -> WebhookEnvelope:
    """Read the body as our own format, or else describe it. Fields in the query take precedence.

    In another system's JSON, `id` and `sender` mean other things, so they are treated only as text.
    """
    # A blank value is kept so that it is refused. An unset shell variable must not select the
    # default sender.
    pairs = parse_qsl(query, keep_blank_values=True)
    in_url: dict[str, Json] = {name: value for name, value in pairs if name in _IN_QUERY}
    if isinstance(body, dict) and payloads.is_envelope(body):
        given = {name: value for name, value in body.items() if value is not None}
        return payloads.read_envelope({"sender": DEFAULT_SENDER, **given, **in_url})
    sender, text = content.describe(body)
    envelope = payloads.read_envelope({"sender": sender, "text": text, **in_url})
    if notification_id and sender != content.OTHER_SENDER:
        return envelope.model_copy(update={"id": notification_id(envelope.model_dump_json())})
    return envelope


def _text(envelope: WebhookEnvelope) -> str:
    files = (f"[file {each.name}, not received]" for each in envelope.attachments)
    text = " ".join(filter(None, [*files, envelope.text]))
    if not text.strip():
        raise InvalidWebhookRequest(
            '"text" is missing or blank; send JSON such as {"text": "hi"}', "text"
        )
    if len(text) > MAX_TEXT_LENGTH:
        message = f'"text" and the names of files are over {MAX_TEXT_LENGTH:,} characters together'
        raise InvalidWebhookRequest(f"{message}; shorten it", "text")
    return text
