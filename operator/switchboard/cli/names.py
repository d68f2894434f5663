"""Names people in what a command prints."""

from switchboard.cli.output import Json, one_line


def person(who: Json) -> str:
    """Returns a person's address with their name, or only the name of an API caller.

    People choose their own names, so the address comes first.
    """
    from switchboard.domain.access.callers import caller_name, is_caller

    address, name = str(who["address"]), one_line(who.get("name") or "")
    if is_caller(address):
        return name or caller_name(address)
    return f"{address} ({name})" if name else address
