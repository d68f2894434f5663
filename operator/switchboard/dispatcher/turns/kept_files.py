"""Gives a model's turn the files of earlier messages.

The files are chosen first and read later, so that the turn can wait for memory in between.
"""

from dataclasses import replace
from functools import partial

from switchboard.dispatcher.concurrency import retry_on_db_error
from switchboard.dispatcher.turns.summarizer import history_length
from switchboard.domain.conversation.files import MAX_MESSAGE_BYTES
from switchboard.domain.conversation.kept_files import (
    EarlierFiles,
    choose,
    keeping_period,
    with_contents,
)
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.store.conversation import kept_files
from switchboard.store.database import Pool


async def with_kept_files(db: Pool, turn: Turn, binding: AgentBinding, memory: int) -> Turn:
    """Returns the turn with its choice of kept files. They and its own files fit into `memory`."""
    if turn.task != "reply" or not (binding.agent.spec.model and keeping_period(binding.channel)):
        return turn
    find = partial(kept_files.candidates, db, turn, history_length(binding.agent.spec))
    candidates = await retry_on_db_error("finding kept files", find)
    room = max(min(memory, MAX_MESSAGE_BYTES) - (turn.attachment_bytes or 0), 0)
    return replace(turn, kept_files=tuple(choose(candidates, turn.message_id, room)))


async def read_kept_files(db: Pool, turn: Turn) -> EarlierFiles:
    """Returns the turn's kept files with their contents."""
    wanted = [file.id for file in turn.kept_files if file.error is None]
    read = partial(kept_files.contents, db, wanted)
    contents = await retry_on_db_error("reading kept files", read) if wanted else {}
    return with_contents(turn.kept_files, contents, turn.message_id)
