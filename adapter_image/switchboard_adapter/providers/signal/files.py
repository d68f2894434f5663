"""Attachments: as signal-cli announces them and takes them."""

import re
from base64 import b64encode
from urllib.parse import quote

from switchboard_adapter.contract.messages import Attachment
from switchboard_adapter.providers.shared.describing import MAX_ATTACHMENTS, label
from switchboard_adapter.providers.signal.envelopes import DataMessage
from switchboard_adapter.runtime.failures import SendRefused
from switchboard_adapter.runtime.provider import File

LONG_TEXT = "text/x-signal-plain"

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


def attachments(message: DataMessage) -> tuple[Attachment, ...]:
    """What may be viewed once is not passed on, since an agent would keep it."""
    pointers = () if message.view_once else message.attachments[:MAX_ATTACHMENTS]
    return tuple(
        Attachment(
            handle=quote(file_id, safe=""),  # It ends as the file's own name does.
            name=label(it.filename),
            content_type=_content_type(it.content_type),
            size=it.size if it.size and it.size > 0 else None,
        )
        for it in pointers
        if (file_id := label(it.id))
    )


def data_uri(file: File) -> str:
    """signal-cli reads anything that is not a well-formed one as a path on its own disk."""
    if not file.data:
        raise SendRefused("Signal cannot carry an empty file")
    media_type = _MEDIA_TYPE.match(file.content_type)
    return (
        f"data:{media_type[0] if media_type else 'application/octet-stream'}"
        f";filename={quote(file.name or 'file', safe='')};base64,{b64encode(file.data).decode()}"
    )


def _content_type(announced: str | None) -> str | None:
    return "text/plain" if announced == LONG_TEXT else label(announced)
