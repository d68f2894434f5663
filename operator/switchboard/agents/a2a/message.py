"""Turns a request into an A2A message. A conversation is an A2A context."""

import re

from a2a.helpers import new_data_part, new_raw_part, new_text_part
from a2a.types import Message, Part, Role, SendMessageConfiguration, SendMessageRequest

from switchboard.agents.a2a.waiting import WaitingTask
from switchboard.agents.protocol import AgentRequest
from switchboard.domain.conversation.files import FileData, MissingFile
from switchboard_adapter.contract.messages import ConversationType

METADATA_KEY = "switchboard.chat/turn"
ANSWERS_KEY = "switchboard.chat/answers"
USER_HEADER = "X-User-Id"

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9:@._-]")


def message_for(
    request: AgentRequest, waiting: WaitingTask | None, *, streams: bool
) -> SendMessageRequest:
    """Returns the message that continues a waiting task, or else that starts a task.

    An agent that does not stream is asked to return a new task at once, so that its id is known
    while it works. For a task that is continued, that could return the old question instead.
    """
    rest = request.model_dump(mode="json", exclude={"task", "text", "attachments", "watch"})
    answers = rest.pop("answers")
    if waiting and waiting.input_request:
        message = waiting.input_request.reply(request)
    else:
        part = new_data_part({ANSWERS_KEY: answers}) if answers else new_text_part(request.text)
        message = Message(parts=[part, *map(_file_part, request.attachments)])
    message.message_id, message.context_id = str(request.id), str(request.conversation)
    message.task_id, message.role = waiting.task_id if waiting else "", Role.ROLE_USER
    configuration = SendMessageConfiguration(
        return_immediately=not (streams or waiting), history_length=history_length(request)
    )
    return SendMessageRequest(
        message=message, configuration=configuration, metadata={METADATA_KEY: rest}
    )


def user_id(request: AgentRequest) -> str:
    """Returns the user under whom kagent keeps this conversation and what it remembers.

    A group is one user. kagent would otherwise split its conversation by sender, and would tell the
    group what it remembers from a member's direct chat.
    """
    sender = request.sender
    if request.conversation_type is ConversationType.GROUP:
        user = f"group:{request.session}"
    else:
        user = f"unverified:{sender.address}" if sender.unverified else sender.address
    # kagent puts the id in URLs without quoting it, so neither + nor % would survive.
    return _NEEDS_ESCAPE.sub(lambda found: "~" + found[0].encode().hex("~").upper(), user)


def history_length(request: AgentRequest) -> int:
    """Returns how many of a task's last messages to ask for.

    The last one holds what the agent said while it worked. But it may also be our own message, with
    all its files.
    """
    return 0 if request.attachments else 1


def _file_part(file: FileData | MissingFile) -> Part:
    if isinstance(file, MissingFile):
        return new_text_part(f"[{file.name} is not attached: {file.error}]")
    return new_raw_part(file.data, file.content_type, file.name)
