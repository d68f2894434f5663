"""Handles the route that adds up an Agent's turns over a period."""

from datetime import UTC, datetime

from switchboard.domain.conversation.statistics import Period, Statistics, interval_edges
from switchboard.domain.conversation.time_zones import find_time_zone
from switchboard.resources.schema import TimeZoneName
from switchboard.server.api.problems import Problem, ProblemReason
from switchboard.server.api.route import ApiCall, OfAgent
from switchboard.store.turns import statistics


class StatisticsQuery(OfAgent):
    period: Period = Period.DAY

    time_zone: TimeZoneName = "UTC"
    """The IANA name of the time zone in which the hours and the days begin."""


async def get_statistics(call: ApiCall, params: StatisticsQuery) -> Statistics:
    """Add up the turns, latency, failures and tokens of an Agent over a period."""
    agent = call.agent(params)
    if (zone := find_time_zone(params.time_zone)) is None:
        detail = "timeZone: is not a known time zone; write an IANA name, such as Europe/Berlin"
        raise Problem(ProblemReason.MALFORMED, detail)
    edges = interval_edges(params.period, zone, datetime.now(UTC))
    agents = call.agents_by_channel(params.namespace)
    groups = await statistics.turn_groups(call.db, agent.key, edges, agents=agents)
    return Statistics.of(edges, groups)
