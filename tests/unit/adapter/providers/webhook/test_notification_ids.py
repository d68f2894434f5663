"""Test that a retry of a notification has the first request's id, and that nothing else has."""

from switchboard_adapter.providers.webhook.notification_ids import (
    MAX_REMEMBERED,
    MAX_STORED,
    NotificationIds,
)
from tests.emulators.webhook.alerts import ALERTMANAGER, GRAFANA
from tests.support.recordings import recorded
from tests.unit.adapter.providers.webhook.session import Session

NOW = 1_800_000_000


async def id_of(session, body, query=""):
    status, answer = await session.post(body, query)
    assert status == 200
    return answer["id"]


async def test_a_retry_has_the_same_id_even_after_a_restart(session):
    first = [await id_of(session, body) for body in (ALERTMANAGER, GRAFANA)]
    await session.hear({"text": "Another message comes between."})
    for adapter in (session, Session(cursor=session.cursor)):
        assert [await id_of(adapter, body) for body in (ALERTMANAGER, GRAFANA)] == first


async def test_another_state_group_or_thread_has_another_id(session):
    bodies = [recorded(f"alertmanager/{name}").body for name in ("firing", "resolved", "grouped")]
    ids = [await id_of(session, body, query) for body in bodies for query in ("", "thread=a")]
    assert len(set(ids)) == 6


async def test_other_equal_requests_stay_separate_messages_and_store_no_cursor(session):
    bodies = [{"text": "The door opened."}, {"door": "open"}] * 2
    assert len({await id_of(session, body) for body in bodies}) == 4
    assert session.cursor is None


async def test_a_storm_stores_as_many_ids_as_fit(session):
    bodies = [ALERTMANAGER | {"receiver": f"team-{number}"} for number in range(2 * MAX_STORED)]
    ids = [await id_of(session, body) for body in bodies]
    restarted = Session(cursor=session.cursor)
    assert [await id_of(restarted, body) for body in bodies[MAX_STORED:]] == ids[MAX_STORED:]


def test_a_reminder_after_five_minutes_has_a_new_id_however_often_it_was_retried():
    ids = NotificationIds(None)
    assert len({ids.id_of("firing", NOW + seconds) for seconds in range(0, 241, 10)}) == 1
    assert ids.id_of("firing", NOW + 240) != ids.id_of("firing", NOW + 300)


def test_only_the_newest_notifications_are_remembered():
    ids = NotificationIds(None)
    first = [ids.id_of(str(number), NOW) for number in range(MAX_REMEMBERED + 1)]
    assert ids.id_of("1", NOW + 1) == first[1]
    assert ids.id_of("0", NOW + 1) != first[0]
