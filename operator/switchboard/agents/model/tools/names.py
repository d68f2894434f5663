"""Gives each tool a name that the vendors accept, as they refuse a whole request over one name."""

import re
from hashlib import sha256

MAX_LENGTH = 64

_OTHER_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")


def for_model(name: str) -> str:
    """Returns the name itself if it is acceptable, and otherwise a likeness that ends in a digest.

    The result depends on the name alone. It is therefore the same in every turn and in the history,
    and `files.read` and `files/read` stay apart.
    """
    if 0 < len(name) <= MAX_LENGTH and not _OTHER_CHARACTER.search(name):
        return name
    suffix = f"_{sha256(name.encode(errors='replace')).hexdigest()[:8]}"
    return _OTHER_CHARACTER.sub("_", name[: MAX_LENGTH - len(suffix)]) + suffix
