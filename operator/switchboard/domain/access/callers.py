"""Names the callers of the API for people, who should never have to read a Kubernetes address."""

import re

from switchboard.domain.access.policy import PolicySet
from switchboard.domain.conversation.messages import Author, literal
from switchboard.resources.notices import Notices

LOCAL_USER = "local"
"""The user name of the person who started `switchboard run`."""

_PLATFORM = "kubernetes:"
_SERVICE_ACCOUNT = "system:serviceaccount:"


def is_caller(address: str) -> bool:
    """Returns whether the address is that of an API caller, and not of a person on a platform."""
    return address.startswith(_PLATFORM)


def caller_name(address: str) -> str:
    """Returns the name under which administrators see an API caller.

    Any other address is returned as it is. For a chat, use `name_in_chat`.
    """
    if not is_caller(address):
        return address
    user = address.removeprefix(_PLATFORM)
    if user == LOCAL_USER:
        return "Owner"
    if user.startswith(_SERVICE_ACCOUNT):
        namespace, _, account = user.removeprefix(_SERVICE_ACCOUNT).partition(":")
        return f"{account} (service account in {namespace})"
    # The API server puts an OpenID Connect issuer's URL before the user's name.
    return re.sub(r"^https://[^#]+#(?=.)", "", user)


def caller_author(address: str, policies: PolicySet, *, is_owner: bool) -> Author:
    """Returns an API caller as an author. A Contact that lists the address supplies the name."""
    return Author.of(policies.person((address,), is_owner=is_owner), caller_name(address))


def name_in_chat(author: Author, notices: Notices) -> str:
    """Returns the author's name in Markdown, for a chat that guests may read.

    A user name in the cluster is internal, so an API caller is named only by a Contact.
    """
    if is_caller(author.address) and author.name in ("", caller_name(author.address)):
        return notices.the_owner
    return literal(author.name or author.address)
