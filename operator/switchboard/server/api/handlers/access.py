"""Handles the routes for a namespace's access rules, requests for access, and grants."""

from datetime import datetime
from itertools import islice
from uuid import UUID

from pydantic import StrictBool

from switchboard.dispatcher.access.requests import AccessRequests, TooManyGrants
from switchboard.domain.access import requests
from switchboard.domain.access.authorizer import AccessFacts, Authorizer, Requester
from switchboard.domain.access.callers import caller_author
from switchboard.domain.access.policy_faults import rule_faults
from switchboard.domain.access.requests import AccessRequest, RequestState
from switchboard.domain.channel.readiness import unreadable_fault
from switchboard.domain.conversation.messages import Author, direct_chat
from switchboard.resources.access_policy import AccessPolicy, AccessRule, Action
from switchboard.resources.resource import Key
from switchboard.resources.schema import Name
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page, page_by_name
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace, Input, OfChannel
from switchboard.store.access import access, pairings
from switchboard.store.access import requests as store
from switchboard.store.access.requests import Grant
from switchboard.store.events import Moment
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Model

MAX_FAULTS = 10


class Policies(InNamespace):
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[str] = None


class Requests(InNamespace):
    channel: Name | None = None
    state: RequestState = RequestState.OPEN
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[tuple[Moment, UUID]] = None


class Grants(InNamespace):
    channel: Name | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[tuple[Name, Address]] = None


class OfSender(OfChannel):
    address: Address


class Verdict(Input):
    allow: StrictBool


class RuleView(Model):
    rule: AccessRule

    faults: tuple[str, ...]
    """The first ten, each with the cause and the cure."""


class PolicyView(Model):
    name: str

    fault: str | None
    """Why the policy cannot be read. `rules` then has what is in force in its place."""

    rules: tuple[RuleView, ...]


class RequestView(Model):
    channel: str
    address: str

    name: str
    """The sender chose it, so it proves nothing."""

    state: RequestState
    created_at: datetime
    expires_at: datetime


class GrantView(Model):
    channel: str
    address: str

    name: str
    """From their Contact, or else as they called themselves when they asked."""

    granted_at: datetime

    granted_by: Author | None
    """Null if that person has been erased."""

    overruled_by: str | None
    """The Deny rule that keeps the person out in spite of the grant."""


async def list_policies(call: ApiCall, params: Policies) -> Page[PolicyView]:
    """List the AccessPolicies by name, with their rules and the faults of each rule."""
    every = call.catalog.policies.within(params.namespace)
    return page_by_name(every, params.limit, params.cursor).shown_as(
        lambda policy: _policy_view(call, policy)
    )


async def list_access_requests(call: ApiCall, params: Requests) -> Page[RequestView]:
    """List the requests for access of the last week that are in one state, the oldest first."""
    found = await store.find_requests(
        call.db,
        params.namespace,
        _channel_names(call, params),
        state=params.state,
        after=params.cursor,
        most=params.limit + 1,
    )
    listed = page(found, params.limit, lambda it: (it[1].created_at.isoformat(), str(it[1].id)))
    return listed.shown_as(lambda it: _request_view(*it))


async def decide_access_request(call: ApiCall, params: OfSender, body: Verdict) -> None:
    """Allow or deny a request, as the owner. A person who is allowed is a guest, and is told."""
    channel, channel_id = await call.channel_with_id(params)
    async with call.dispatcher.transactions.begin(channel_id) as tx:
        await pairings.lock(tx, channel_id)
        if (request := await store.of_address(tx, channel_id, params.address)) is None:
            raise not_found("request for access")
        policies = call.catalog.policy_set(params.namespace)
        authorizer = Authorizer(channel, policies, await access.facts(tx, channel_id))
        by = caller_author(call.caller.address, policies, is_owner=True)
        try:
            decided = await AccessRequests(tx, channel_id, authorizer).decide(
                request, allow=body.allow, by=by
            )
        except TooManyGrants:
            detail = (
                f"the Channel has {requests.MAX_GRANTS} grants, which is the limit; revoke one,"
                " or admit people with an AccessPolicy"
            )
            raise Problem(ProblemReason.CONFLICT, detail) from None
        if not decided:
            raise Problem(ProblemReason.CONFLICT, f"the request is already {request.state.lower()}")


async def delete_access_request(call: ApiCall, params: OfSender) -> None:
    """Delete a sender's request and any denial, so that their next message asks again."""
    _, channel_id = await call.channel_with_id(params)
    async with call.dispatcher.transactions.begin(channel_id) as tx:
        await pairings.lock(tx, channel_id)
        if not await store.delete(tx, channel_id, params.address):
            raise not_found("request for access")


async def list_access_grants(call: ApiCall, params: Grants) -> Page[GrantView]:
    """List the grants, by Channel and address."""
    names = _channel_names(call, params)
    found = await store.find_grants(
        call.db, params.namespace, names, after=params.cursor, most=params.limit + 1
    )
    listed = page(found, params.limit, lambda it: (it[0], it[1].address))
    return listed.shown_as(lambda it: _grant_view(call, Key(params.namespace, it[0]), it[1]))


async def revoke_access_grant(call: ApiCall, params: OfSender) -> None:
    """Revoke a grant. The person then counts as denied, and raises no new request.

    Unless a rule admits them, their turns, prompts and watches end, and unsent replies are
    withheld. What they have said stays.
    """
    channel, channel_id = await call.channel_with_id(params)
    if not await call.dispatcher.revoker.revoke_grant(channel.key, channel_id, params.address):
        raise not_found("grant")


def _channel_names(call: ApiCall, params: Requests | Grants) -> list[str]:
    names = (each.key.name for each in call.catalog.channels.within(params.namespace))
    return [name for name in names if params.channel in (None, name)]


def _policy_view(call: ApiCall, policy: AccessPolicy) -> PolicyView:
    catalog, namespace = call.catalog, policy.key.namespace
    faults = rule_faults(
        policy,
        channels=catalog.channels.within(namespace),
        agents=catalog.agents.within(namespace),
        contacts=catalog.contacts.within(namespace),
    )
    unreadable = unreadable_fault(policy)
    return PolicyView(
        name=policy.key.name,
        fault=unreadable.message if unreadable else None,
        rules=tuple(
            RuleView(rule=rule, faults=tuple(each.message for each in islice(own, MAX_FAULTS)))
            for rule, own in zip(policy.spec.access_rules, faults, strict=True)
        ),
    )


def _request_view(channel: str, request: AccessRequest) -> RequestView:
    return RequestView(
        channel=channel,
        address=request.addresses[0],
        name=request.name,
        state=request.state,
        created_at=request.created_at,
        expires_at=request.created_at + requests.LIFETIME,
    )


def _grant_view(call: ApiCall, channel: Key, grant: Grant) -> GrantView:
    name, overruled_by = grant.name, None
    facts = AccessFacts(granted=frozenset({grant.address}))
    if authorizer := call.catalog.authorizer(channel, facts):
        chat = direct_chat(grant.address).chat
        guest = authorizer.routed(
            Requester(
                addresses=(grant.address,), chat=chat, conversation_type=ConversationType.DIRECT
            )
        )
        decision = authorizer.decide(Action.RECEIVE_MESSAGE, guest)
        name = Author.of(authorizer.person(guest), name).name
        overruled_by = None if decision.allowed or decision.awaits_group else decision.rule
    return GrantView(
        channel=channel.name,
        address=grant.address,
        name=name,
        granted_at=grant.granted_at,
        granted_by=grant.granted_by,
        overruled_by=overruled_by,
    )
