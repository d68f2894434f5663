"""What can go wrong. Each fault awaits `talk`, in which people write, so it strikes in mid-flow."""

import asyncio
from collections import Counter
from contextlib import suppress

from tests.support.rig import query
from tests.support.waiting import eventually


class Faults:
    """`kills` counts the processes of each kind that got SIGKILL."""

    def __init__(self, installation, platforms, stranded_seconds):
        self._site = installation
        self._platforms = platforms
        self._stranded_seconds = stranded_seconds
        self.kills = Counter()

    async def kill_adapter(self, talk, name):
        await self._kill(talk, adapters=[self._site.adapters[name]])

    async def kill_dispatcher(self, talk, number):
        await self._kill(talk, dispatchers=[self._site.dispatchers[number]])

    async def kill_postgres(self, talk):
        await self._kill(talk, PostgreSQL=[self._site.postgres])

    async def kill_everything(self, talk):
        site = self._site
        adapters = list(site.adapters.values())
        await self._kill(
            talk, adapters=adapters, dispatchers=site.dispatchers, PostgreSQL=[site.postgres]
        )

    async def strand_adapter(self, talk, name):
        """Kills it while it holds messages that it cannot commit, and so must not acknowledge."""

        async def talk_in_vain():
            self._site.link.relay.cut()
            await talk()
            with suppress(AssertionError):
                platform = self._platforms[name]
                await eventually(lambda: not platform.unacknowledged, self._stranded_seconds)

        await self.kill_adapter(talk_in_vain, name)
        self._site.link.relay.mend()

    async def cut_platform(self, talk, name):
        await talk()
        self._site.webhooks[name].relay.cut()
        self._site.webhooks[name].relay.mend()
        await self._platforms[name].cut()

    async def cut_links(self, talk):
        await talk()
        self._site.link.relay.cut()
        self._site.link.relay.mend()

    async def cut_links_for_long(self, talk):
        self._site.link.relay.cut()
        await talk()
        self._site.link.relay.mend()

    async def cut_database(self, talk):
        await self._site.postgres.ready()
        await talk()
        ours = "FROM pg_stat_activity WHERE application_name = 'switchboard'"
        await query(self._site.database_url, f"SELECT pg_terminate_backend(pid) {ours}")

    async def rate_limit(self, talk, name):
        await self._platforms[name].rate_limit(1)
        await talk()

    async def server_error(self, talk, name):
        await self._platforms[name].fail_sends()
        await self._platforms[name].fail_reads()
        await talk()

    async def _kill(self, talk, **victims):
        everyone = [victim for kind in victims.values() for victim in kind]
        await asyncio.gather(*(victim.ready() for victim in everyone))
        await talk()
        for victim in everyone:
            victim.kill()
        for name, adapter in self._site.adapters.items():
            if adapter in everyone:
                self._platforms[name].note_kill()
        self.kills.update({kind: len(those) for kind, those in victims.items()})
