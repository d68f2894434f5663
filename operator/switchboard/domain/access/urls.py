"""Decides where a tenant's URL may lead, and digests the tokens in public URLs."""

import hashlib
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from switchboard.resources.resource import Key

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

AZURE_HOST = IPv4Network("168.63.129.16/32")
"""This address looks public, but on every Azure node it leads to the host's own services."""

_NAT64 = IPv6Network("64:ff9b::/96")


def service_named(host: str, namespace: str) -> Key | None:
    """Returns the Service that the host would name for a pod of this namespace."""
    match host.removesuffix(".").split("."):
        case [name]:
            return Key(namespace, name)
        case [name, within] | [name, within, "svc", *_]:
            return Key(within, name)
    return None


def own_service(host: str, namespace: str) -> Key | None:
    """Returns the Service that the host names, if that Service is in this namespace."""
    service = service_named(host, namespace)
    return service if service and service.namespace == namespace else None


def may_dial(address: Address, allowed: Iterable[Network]) -> bool:
    """Returns whether the address is public, or in a range that the installation allows."""
    address = _unwrap_ipv4(address)
    is_public = address.is_global and not (address.is_multicast or address.is_reserved)
    if address in AZURE_HOST or (isinstance(address, IPv6Address) and address.is_site_local):
        is_public = False
    return is_public or any(address in network for network in allowed)


def _unwrap_ipv4(address: Address) -> Address:
    """Returns the IPv4 address inside an IPv6 address, if any, since the packet ends up there."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def digest(token: str) -> str:
    """Returns what is stored instead of a token, so that a copy of the database opens no page."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
