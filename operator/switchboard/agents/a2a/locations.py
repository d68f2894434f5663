"""Decides where an agent's card is, and where the calls that the card describes are sent."""

from contextlib import suppress
from ipaddress import ip_address

from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from yarl import URL

from switchboard.domain.access.urls import service_named

_NAMES_OF_ANY_SERVER = ("localhost", "0.0.0.0", "::")


def card_url(configured: URL) -> URL:
    """Returns the URL of the card, given the URL of either the agent or the card itself."""
    path = configured.raw_path.rstrip("/")
    if not path.endswith(".json"):
        path += AGENT_CARD_WELL_KNOWN_PATH
    return configured.with_path(path, encoded=True, keep_query=True)


def call_url(advertised: URL, configured: URL, namespace: str) -> URL:
    """Returns the URL to call for one that the card advertises.

    Where the card means the server that it came from, the configured origin replaces the card's.
    So the credentials are sent, although they never go to any other origin.
    """
    path = advertised.raw_path
    if _names_itself(advertised, configured):
        path = _with_proxy_prefix(path, configured)
    elif not _is_same_server(advertised, configured, namespace):
        return advertised
    return configured.with_path(path, encoded=True).with_query(advertised.query)


def _names_itself(advertised: URL, configured: URL) -> bool:
    """Says whether the card has only the address under which its server knows itself."""
    host = advertised.host
    if not host or host in _NAMES_OF_ANY_SERVER:
        return True
    return _is_loopback(host) and not _is_loopback(configured.host or "")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _is_same_server(advertised: URL, configured: URL, namespace: str) -> bool:
    """Recognises another name of one Service, and a server that does not know of its TLS proxy."""
    if advertised.host == configured.host and configured.scheme == "https":
        return advertised.scheme == "http" and advertised.is_default_port()
    service = service_named(configured.host or "", namespace)
    return (
        service is not None
        and service == service_named(advertised.host or "", namespace)
        and (advertised.scheme, advertised.port) == (configured.scheme, configured.port)
    )


def _with_proxy_prefix(path: str, configured: URL) -> str:
    """Restores the first segments of a path, which a proxy in front of the server removes."""
    base, is_well_known, _ = card_url(configured).raw_path.rpartition("/.well-known/")
    own = path.rstrip("/")
    return base.removesuffix(own) + path if is_well_known and base.endswith(own) else path
