"""Reads and issues the pairing codes that people ask for through the API."""

from dataclasses import dataclass
from datetime import UTC, datetime
from random import SystemRandom

from switchboard.domain.access import pairing
from switchboard.domain.access.pairing import PairingState
from switchboard.domain.channel import reports
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel
from switchboard.store import adapter_sessions
from switchboard.store.access import pairings
from switchboard.store.database import Pool, transaction
from switchboard_adapter.contract.frames import Qr


@dataclass(frozen=True, kw_only=True)
class PairingCodes:
    """Reads and issues a Channel's pairing codes."""

    db: Pool
    changed_channels: WorkQueue

    async def read(self, channel_id: int) -> tuple[PairingState, Qr | None]:
        """Returns a Channel's pairing state, and the QR code that waits to be scanned, if any.

        It does not take the Channel's lock, which would let a polling console delay admission. The
        two values need not be from the same moment, because a QR code is shown in place of a
        pairing code and never beside it.
        """
        now = datetime.now(UTC)
        pairing_state = await pairings.read_state(self.db, channel_id)
        report = (await adapter_sessions.read(self.db, channel_id)).report
        return pairing.without_expired(pairing_state, now), reports.waiting_qr(report, now)

    async def issue(
        self, channel: Channel, channel_id: int, *, identify: bool, renew: bool = False
    ) -> bool:
        """Issues a code. Returns False while the Channel has no account to send the code to."""
        with_code = pairing.with_renewed_code if renew else pairing.with_requested_code
        ask = pairing.with_probe if identify else with_code
        async with transaction(self.db) as tx:
            await pairings.lock(tx, channel_id)
            before = await pairings.read_state(tx, channel_id)
            if not before.claimed:
                return False
            after = ask(channel, before, datetime.now(UTC), SystemRandom())
            await pairings.save(tx, channel_id, before, after)
        self.changed_channels.add(channel.key)
        return True
