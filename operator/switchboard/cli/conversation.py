"""Shows one session of an Agent's built-in chat in a terminal, with its prompts."""

import secrets
import sys
from contextlib import suppress
from pathlib import Path

from switchboard.cli import attachments, output
from switchboard.cli.client.api import BUILT_IN_CHAT, ApiClient, path
from switchboard.cli.client.connection import CONNECTION_ERRORS
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.follow import polls
from switchboard.cli.output import Format, Json, TerminalStyle, styled, with_question

_POLL_SECONDS = 0.2


class TerminalChat:
    """One chat session. It polls the API, and remembers which messages it has shown."""

    def __init__(
        self,
        api: ApiClient,
        agent: str,
        space: str,
        session: str,
        form: Format | None,
        save_to: Path | None,
    ) -> None:
        self._api, self._agent, self._form = api, agent, form
        self._place = {"space": space, "session": session}
        self._save_to = save_to
        self._id: str | None = None
        self._seen: dict[int, str] = {}
        """The text of each message that has been fetched, by its id."""

        self._streamed = ""
        self._kinds_heard: set[str] = set()

        self.prompts: list[Json] = []
        """The open prompts, oldest first."""

        self.attached: list[Json] = []
        """The files that go with the next message."""

    @property
    def was_answered(self) -> bool:
        """False if only Switchboard had something to say, as when the Agent failed."""
        return not self._kinds_heard or "text" in self._kinds_heard

    def resume(self) -> None:
        """Finds the session's conversation, and shows its unread messages."""
        wanted: Json = {"channel": BUILT_IN_CHAT, "agent": self._agent, "archived": False}
        if found := next(self._api.items("/conversations", wanted | self._place), None):
            self._id = found["id"]
            self._find_prompts()
            first_unread = found["firstUnread"]
            for message in self._unseen(back_to=first_unread):
                if first_unread and message["id"] >= first_unread:
                    output.note(styled("Earlier: ", TerminalStyle.DIM), self._text_of(message))
                    self._save_files(message)
            self._mark_read()

    def write(self, text: str, *, with_files: bool = False) -> None:
        """Sends a message to the Agent. The attached files then no longer wait, even on failure."""
        body: Json = {"text": text, **self._place}
        if with_files and self.attached:
            body["attachments"], self.attached = self.attached, []
        key = {"idempotencyKey": secrets.token_hex(16)}
        route = path("agents", self._agent, "chat")
        accepted = self._api.request("POST", route, body, key)
        self._id = accepted["conversation"]

    def answer(self, prompt: Json, value: bool | str | None) -> None:
        self._api.request("POST", path("prompts", prompt["id"], "answer"), {"value": value})

    def listen(self, timeout: float | None) -> None:
        """Shows what the Agent says, until it has finished or has a question."""
        if self._id is None:
            return
        awaited = f"{self._agent}; its reply will be here next time"
        self._kinds_heard = set()
        for _ in polls(timeout, awaited, every=_POLL_SECONDS):
            turn = self._api.get(self._route("turn"))
            if turn["state"] == "Queued":  # A notice may say that the Agent is down.
                self._show_replies()
            if turn["state"] in ("Queued", "Running"):
                self._stream(turn["draft"] or "")
                continue
            self._find_prompts()
            if self.prompts or turn["state"] == "Idle":
                break
        self._show_replies()
        self._mark_read()

    def end_streamed_line(self) -> None:
        """Ends the line of a draft that was partly shown."""
        if self._streamed:
            output.say()
        self._streamed = ""

    def _stream(self, draft: str) -> None:
        if self._form or not sys.stdout.isatty() or not draft:
            return
        if not draft.startswith(self._streamed):  # Another turn, or another attempt.
            self._show_replies()
        output.stream(draft.removeprefix(self._streamed))
        self._streamed = draft

    def _show_replies(self) -> None:
        replies = self._unseen()
        self._kinds_heard.update(each["kind"] for each in replies if not each["question"])
        for message in replies:
            if not message["text"].startswith(self._streamed.rstrip()):
                self.end_streamed_line()
            if self._form:
                output.document(message, self._form, one_of_many=True)
            elif message["kind"] == "text":
                output.say(message["text"][len(self._streamed) :])
                self._streamed = ""
            else:
                self.end_streamed_line()
                output.note(styled(self._text_of(message), TerminalStyle.DIM))
            self._save_files(message)
        self.end_streamed_line()

    def _save_files(self, message: Json) -> None:
        for file in message["attachments"]:
            if file["error"]:
                output.warn(f"{file['name']} cannot be saved, because {file['error']}")
            elif self._save_to:
                saved = attachments.save(self._save_to, file["name"], self._download(file))
                output.note(f"Saved {saved}")
            else:
                hint = "The console opens this file. --save-files FOLDER saves files as they come."
                output.note(styled(hint, TerminalStyle.DIM))

    def _download(self, file: Json) -> bytes:
        url = self._api.url(path("conversations", self._id, "files", file["id"]))
        try:
            with self._api.connection.stream(url) as response:
                return response.read()
        except CONNECTION_ERRORS:
            raise CommandFailed(f"{file['name']} was cut short; chat again to save it") from None

    def _text_of(self, message: Json) -> str:
        return with_question(message["text"], self._seen.get(message["question"]))

    def _find_prompts(self) -> None:
        self.prompts = list(self._api.items("/prompts", {"conversation": self._id}))

    def _unseen(self, back_to: int | None = None) -> list[Json]:
        """Returns the new replies, oldest first, but no open prompts, which are shown apart.

        The first look takes one page, or as many as it takes to reach the message `back_to`.
        """
        unseen, is_first_look = [], not self._seen
        for page in self._api.pages(self._route("messages"), {"limit": 50}):
            new = [each for each in page if each["id"] not in self._seen]
            self._seen.update((each["id"], each["text"]) for each in new)
            unseen += new
            is_far_enough = is_first_look and (back_to is None or back_to in self._seen)
            if is_far_enough or len(new) < len(page):
                break
        asked = {each["message"] for each in self.prompts}
        return [it for it in reversed(unseen) if it["dir"] == "out" and it["id"] not in asked]

    def _mark_read(self) -> None:
        with suppress(RequestRefused):  # A caller may chat without the right to mark as read.
            self._api.request("POST", self._route("read"), {"upTo": max(self._seen, default=None)})

    def _route(self, part: str) -> str:
        return path("conversations", self._id, part)


_HOW = {
    "approval": "Answer yes or no.",
    "choice": "Answer with a number, or no to decline.",
    "credential": "Choose a credential by its number, or answer no to decline.",
}


def show_prompt(prompt: Json, form: Format | None) -> None:
    """Prints a prompt with its options, and says how to answer it."""
    if form:
        output.document({"prompt": prompt}, form, one_of_many=True)
        return
    output.say(styled(prompt["text"], TerminalStyle.BOLD))
    for number, option in enumerate(prompt["options"], 1):
        output.say(f"  {number}. {output.one_line(option)}")
    output.note(styled(_HOW[prompt["kind"]], TerminalStyle.DIM))


def parse_prompt_answer(text: str, prompt: Json) -> bool | str | None:
    """Reads an answer with the same words as on any Channel. None means that it was declined."""
    from switchboard.domain.prompts.answers import parse_answer
    from switchboard.domain.prompts.prompts import Prompt, PromptKind

    verdict = parse_answer(text, Prompt(id="", kind=PromptKind.APPROVAL, text="?"))
    if prompt["kind"] == "approval":
        if verdict is not None:
            return verdict
    else:
        choice = Prompt(id="", kind=PromptKind.CHOICE, text="?", options=prompt["options"])
        if (option := parse_answer(text, choice)) is not None or verdict is False:
            return option
    raise CommandFailed(f"that is no answer. {_HOW[prompt['kind']]} /cancel ends it.", ExitCode.NO)
