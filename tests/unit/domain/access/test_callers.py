import pytest

from switchboard.domain.access.callers import caller_author, caller_name, name_in_chat
from switchboard.domain.access.policy import PolicySet
from switchboard.domain.conversation.messages import Author
from switchboard.resources.notices import DEFAULT_NOTICES
from tests.support.resources import contact


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("kubernetes:local", "Owner"),
        ("kubernetes:ada@example.com", "ada@example.com"),
        ("kubernetes:https://login.example.com/dex#ada", "ada"),
        ("kubernetes:system:serviceaccount:jobs:check-in", "check-in (service account in jobs)"),
        ("telegram:4242", "telegram:4242"),
    ],
)
def test_a_caller_is_named_without_the_clusters_prefixes(address, name):
    assert caller_name(address) == name


@pytest.mark.parametrize(
    ("spec", "shown"), [(None, "the owner"), ({}, "the owner"), ({"displayName": "Ada"}, "Ada")]
)
def test_a_chat_learns_a_callers_name_only_from_a_contact(spec, shown):
    contacts = [] if spec is None else [contact("ada", "kubernetes:a.lovelace", **spec)]
    policies = PolicySet([], contacts, channels=[], agents=[])
    author = caller_author("kubernetes:a.lovelace", policies, is_owner=True)
    assert name_in_chat(author, DEFAULT_NOTICES) == shown


def test_a_name_that_a_person_chose_stays_text():
    author = Author(address="telegram:1", name="*Bob*")
    assert name_in_chat(author, DEFAULT_NOTICES) == r"\*Bob\*"
