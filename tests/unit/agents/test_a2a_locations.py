"""Where an A2A agent's card is read, and where its calls go."""

import pytest
from yarl import URL

from switchboard.agents.a2a.locations import call_url, card_url

CARD = "/.well-known/agent-card.json"


@pytest.mark.parametrize(
    ("configured", "expected"),
    [
        ("http://bot:80", f"http://bot{CARD}"),
        ("http://bot/a%2Fb/", f"http://bot/a%2Fb{CARD}"),
        (f"http://bot{CARD}", f"http://bot{CARD}"),
        (f"http://bot{CARD}/", f"http://bot{CARD}"),
        ("http://bot/.well-known/agent.json", "http://bot/.well-known/agent.json"),
        ("http://bot?assistant_id=1", f"http://bot{CARD}?assistant_id=1"),
        (f"http://bot{CARD}?assistant_id=1", f"http://bot{CARD}?assistant_id=1"),
    ],
)
def test_the_card_is_found_from_any_form_of_the_url(configured, expected):
    assert str(card_url(URL(configured))) == expected


@pytest.mark.parametrize(
    ("advertised", "configured", "expected"),
    [
        ("http://localhost:8000", "http://bot:9000", "http://bot:9000/"),
        ("http://localhost:8000", "http://localhost:8001", "http://localhost:8001/"),
        ("http://0.0.0.0:8000/rpc?v=1", "https://a.example?key=1", "https://a.example/rpc?v=1"),
        ("http://[::1]:8000/rpc", "http://bot", "http://bot/rpc"),
        ("http://127.0.0.1:8083/api/x/", "http://bot/api/x", "http://bot/api/x/"),
        ("http://localhost:8000/", "https://a.example/bots/one", "https://a.example/bots/one/"),
        ("http://localhost/a2a/x", f"http://bot/proxy/a2a/x{CARD}", "http://bot/proxy/a2a/x"),
        ("/rpc", "http://bot", "http://bot/rpc"),
        ("http://bot.team.svc.cluster.local:81/x", "http://bot:81", "http://bot:81/x"),
        ("http://bot:81/x", "http://bot.team.svc:81", "http://bot.team.svc:81/x"),
        ("http://bot.other.svc.cluster.local/x", "http://bot.other", "http://bot.other/x"),
        ("http://a.example/x", "https://a.example", "https://a.example/x"),
    ],
)
def test_a_card_that_means_its_own_server_gets_the_configured_origin(
    advertised, configured, expected
):
    assert str(call_url(URL(advertised), URL(configured), "team")) == expected


@pytest.mark.parametrize(
    ("advertised", "configured"),
    [
        ("http://bot.other/x", "http://bot"),
        ("http://bot.team:82/x", "http://bot:81"),
        ("http://other/x", "http://bot"),
        ("https://b.a.example/x", "https://c.a.example"),
        ("http://127.0.0.1:2/x", "http://127.0.0.1:1"),
    ],
)
def test_a_card_that_names_another_server_is_left_alone(advertised, configured):
    assert str(call_url(URL(advertised), URL(configured), "team")) == advertised
