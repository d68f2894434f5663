"""Takes credentials from files, a terminal or standard input, and never from arguments."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from switchboard.cli import output
from switchboard.cli.add.questions import ask
from switchboard.cli.add.request import AddRequest, usage_error
from switchboard.cli.errors import CommandFailed
from switchboard_adapter.contract.credentials import (
    MAX_CREDENTIAL_BYTES,
    InvalidCredential,
    OptionalKey,
    clean_credential,
)
from switchboard_adapter.contract.declaration import Declaration

_KEY = re.compile(r"(?!\.\.)(?!\.$)[-._a-zA-Z0-9]{1,253}")


def gather(request: AddRequest, secret: str, *, any_keys: bool) -> dict[str, str]:
    """Returns the Secret's values, from files first and then from the terminal or standard input.

    `any_keys` is for an adapter that is given its whole Secret and declares no keys.
    """
    needed = request.provider.secret_keys
    optional = {key.name: key for key in request.provider.optional_keys}
    values = {}
    for key, file in files(request, any_keys=any_keys).items():
        raw = read_file(key, file)
        if key in optional:
            values[key] = _clean_optional(raw, secret, optional[key])
        else:
            values[key] = clean(raw, secret, key) if key in needed else _text(raw, key)
    lacking = [key for key in needed if key not in values]
    if not sys.stdin.isatty():
        return values | _piped(lacking, secret)
    sources = request.provider.credential_sources
    values |= {key: _typed(key, secret, sources.get(key)) for key in lacking}
    for name, offered in optional.items():
        if name not in values and (value := _typed_optional(offered, secret)):
            values[name] = value
    if any_keys and not values:
        while key := ask("The key of a credential (Enter if there are no more)", optional=True):
            if _KEY.fullmatch(key):
                values[key] = _typed(key, secret)
            else:
                output.note("A key is letters, digits, dots, - and _")
    return values


def from_form(
    provider: Declaration, secret: str, typed: Mapping[str, str], *, keeps_others: bool = False
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the Secret's values from the console's form, and the cause for each wrong field.

    With `keeps_others`, an empty field leaves its key as it is.
    """
    optional = {key.name: key for key in provider.optional_keys}
    filled = [key for key in provider.mounted_keys if typed.get(key, "").strip()]
    needed = () if keeps_others and filled else provider.secret_keys
    values, faults = {}, {}
    for key in dict.fromkeys([*needed, *filled]):
        raw = typed.get(key, "").encode()
        try:
            if key in optional:
                values[key] = _clean_optional(raw, secret, optional[key])
            else:
                values[key] = clean(raw, secret, key)
        except CommandFailed as failure:
            faults[f"credentials.{key}"] = str(failure) if key in filled else "is required"
    return values, faults


def files(request: AddRequest, *, any_keys: bool) -> dict[str, Path]:
    """Returns the file for each key that `--from-file` names, without reading the files."""
    needed, known, found = request.provider.secret_keys, request.provider.mounted_keys, {}
    for pair in request.files:
        key, equals, file = pair.partition("=")
        if not equals and len(needed) == 1:
            key, file = needed[0], pair
        if not file or not (key in known or (any_keys and _KEY.fullmatch(key))):
            keys = f", with the KEY {' or '.join(known)}" if needed else ""
            wrong = f"write --from-file as KEY=FILE{keys}"
            raise usage_error(
                wrong if needed or any_keys else f"{request.provider.name} has no Secret"
            )
        found[key] = Path(file)
    return found


def read_file(key: str, file: Path) -> bytes:
    try:
        with file.expanduser().open("rb") as stream:
            return stream.read(MAX_CREDENTIAL_BYTES + 1)
    except OSError as error:
        raise usage_error(f"the file for {key} cannot be read: {error.strerror}") from None


def _piped(keys: Sequence[str], secret: str) -> dict[str, str]:
    if not keys:
        return {}
    given = sys.stdin.buffer.read((MAX_CREDENTIAL_BYTES + 2) * len(keys))
    lines = [line for line in given.splitlines() if line.strip()]
    if len(lines) != len(keys):
        raise usage_error(
            f"standard input should have one line for {', then one for '.join(keys)},"
            f" and has {len(lines)}; or use --from-file KEY=FILE"
        )
    return {key: clean(line, secret, key) for key, line in zip(keys, lines, strict=True)}


def _typed(key: str, secret: str, source: str | None = None) -> str:
    if source:
        output.note(source)
    while True:
        try:
            return clean(ask(f"{key} (not shown)", hidden=True).encode(), secret, key)
        except CommandFailed as failure:
            output.note(str(failure))


def _typed_optional(key: OptionalKey, secret: str) -> str | None:
    output.note(f"The {key.name} is optional. It is {key.purpose}.")
    label = f"{key.name} ({key.form}, not shown; Enter to skip)"
    while typed := ask(label, hidden=True, optional=True):
        try:
            return _clean_optional(typed.encode(), secret, key)
        except CommandFailed as failure:
            output.note(str(failure))
    return None


def _clean_optional(raw: bytes, secret: str, key: OptionalKey) -> str:
    try:
        return key.clean(raw, secret=secret)
    except InvalidCredential as error:
        raise usage_error(str(error)) from None


def clean(raw: bytes, secret: str, key: str) -> str:
    try:
        return clean_credential(raw, secret=secret, key=key)
    except InvalidCredential as error:
        raise usage_error(str(error)) from None


def _text(raw: bytes, key: str) -> str:
    """Decodes a value that may have several lines, as a certificate has and a token has not."""
    try:
        text = raw.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        text = ""
    if not text or len(raw) > MAX_CREDENTIAL_BYTES:
        raise usage_error(
            f"the file for {key} should hold 1 to {MAX_CREDENTIAL_BYTES} bytes of UTF-8"
        )
    return text
