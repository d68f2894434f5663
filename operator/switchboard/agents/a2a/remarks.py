"""Follows what an agent says in the status messages of a task that is working."""

from a2a.types import Message, Role

from switchboard.agents.a2a.parts import is_marked, is_partial, text_of
from switchboard.domain.conversation.messages import clipped
from switchboard_adapter.contract.model import storable

TEXT_SO_FAR = "switchboard.chat/textSoFar"
"""The mark that a dialect puts on a message which holds all that a model has written so far."""


class Remarks:
    """Tells an agent's words about its work from a reply that it streams as status messages."""

    def __init__(self) -> None:
        self.last = ""
        """The last whole message."""

        self.draft = ""
        """The text that the model is writing, or has just written."""

        self._draft_is_open = False

    @property
    def status(self) -> str:
        """What the agent says that it is doing."""
        return "" if self.last.strip() == self.draft.strip() else self.last

    def take(self, message: Message, *, streamed: bool) -> None:
        """Applies one status message. Polls miss and repeat chunks, so only a stream's count."""
        if message.role != Role.ROLE_AGENT:
            return
        text = storable(clipped(text_of(message)))
        if is_marked(message.metadata, TEXT_SO_FAR):
            self.draft = text or self.draft
        elif not is_partial(message.metadata):
            self.last, self._draft_is_open = text, False
        elif streamed and text:
            self.draft = clipped(self.draft + text) if self._draft_is_open else text
            self.last, self._draft_is_open = "", True
