"""Gives the Agents of one namespace their Secrets and their HTTP session."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import aiohttp

from switchboard.agents.failures import SecretInvalid, SecretMissing, unavailable
from switchboard.kube.cluster_protocol import Cluster, ClusterUnavailable
from switchboard.resources.endpoint import TOKEN_KEY, Endpoint
from switchboard.resources.resource import Key
from switchboard_adapter.contract.credentials import InvalidCredential, clean_credential


def bearer(token: str) -> dict[str, str]:
    """Returns the Authorization header for a token."""
    return {"Authorization": f"Bearer {token}"}


@dataclass(frozen=True)
class NamespaceAccess:
    """What an Agent may use. It reaches nothing that belongs to another namespace."""

    cluster: Cluster
    namespace: str
    session: aiohttp.ClientSession

    async def headers(
        self, endpoint: Endpoint, carry_token: Callable[[str], Mapping[str, str]] = bearer
    ) -> dict[str, str]:
        """Returns the endpoint's token and further headers, with their names in lower case.

        `carry_token` puts the token in a header. A further header of that name replaces it.
        """
        found: dict[str, str] = {}
        if endpoint.secret_ref:
            found |= carry_token(await self._read(endpoint.secret_ref.name, TOKEN_KEY))
        found = {name.lower(): value for name, value in found.items()}
        for header in endpoint.headers:
            secret = header.secret_key_ref
            value = await self._read(secret.name, secret.key) if secret else header.value
            found[header.name.lower()] = (value or "").strip()
        return found

    async def _read(self, secret: str, key: str) -> str:
        try:
            raw = await self.cluster.read_secret(Key(self.namespace, secret), key)
        except ClusterUnavailable as error:
            raise unavailable(f'Secret "{secret}" cannot be read: {error}') from None
        if raw is None:
            raise SecretMissing(
                f'Secret "{secret}" is missing, or has no key "{key}";'
                " create it in the Agent's namespace"
            )
        try:
            return clean_credential(raw, secret=secret, key=key)
        except InvalidCredential as error:
            raise SecretInvalid(str(error)) from None
