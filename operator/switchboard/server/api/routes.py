"""Lists every route with the right that it needs, for the server and the OpenAPI document."""

from switchboard.server.api.handlers import (
    access,
    approvals,
    channels,
    chat,
    conversations,
    dead_letters,
    events,
    exports,
    failed_turns,
    faults,
    files,
    overview,
    pairings,
    people,
    prompts,
    schedules,
    statistics,
    takeovers,
    tools,
    turns,
    watches,
)
from switchboard.server.api.route import Route

_AGENT = "/agents/{agent}"
_CHANNEL = "/channels/{channel}"
_WATCH = f"{_AGENT}/watches/{{watch}}"
_REQUEST = f"{_CHANNEL}/accessrequests/{{address}}"
_CONVERSATION = "/conversations/{conversation}"

# fmt: off
ROUTES = (
    Route("GET", "/self", overview.get_self),
    Route("GET", "/agents", overview.list_agents, "list", "agents"),
    Route("GET", f"{_AGENT}/statistics", statistics.get_statistics, "get", "statistics"),
    Route("GET", "/faults", faults.list_faults, "list", "accesspolicies"),

    Route("GET", "/channels", channels.list_channels, "list", "channels"),
    Route("GET", _CHANNEL, channels.get_channel, "get", "channels"),
    Route("PATCH", _CHANNEL, channels.edit_channel, "patch", "channels"),
    Route("POST", f"{_CHANNEL}/retry", channels.retry_channel, "patch", "channels"),
    Route("GET", f"{_CHANNEL}/deletion", channels.preview_deletion, "delete", "channels"),
    Route("DELETE", _CHANNEL, channels.delete_channel, "delete", "channels"),
    Route("GET", f"{_CHANNEL}/pairing", pairings.get_pairing, "get", "pairings"),
    Route("POST", f"{_CHANNEL}/pairing", pairings.issue_code, "create", "pairings"),
    Route("DELETE", f"{_CHANNEL}/pairing/{{address}}", pairings.unpair, "delete", "pairings",
          status=204),

    Route("GET", "/accesspolicies", access.list_policies, "list", "accesspolicies"),
    Route("GET", "/accessrequests", access.list_access_requests, "list", "accessrequests"),
    Route("POST", f"{_REQUEST}/decision", access.decide_access_request, "update", "accessrequests",
          status=204),
    Route("DELETE", _REQUEST, access.delete_access_request, "delete", "accessrequests", status=204),
    Route("GET", "/accessgrants", access.list_access_grants, "list", "accessgrants"),
    Route("DELETE", f"{_CHANNEL}/accessgrants/{{address}}", access.revoke_access_grant, "delete",
          "accessgrants", status=204),

    Route("GET", f"{_AGENT}/tools", tools.list_tools, "list", "tools", own=True),
    Route("POST", f"{_AGENT}/tools/{{tool}}", tools.call_tool, "create", "tools", own=True),
    Route("POST", f"{_AGENT}/mcp", tools.serve_mcp, "create", "tools", own=True),
    Route("GET", f"{_AGENT}/deliveries/{{message}}", tools.get_delivery, "get", "deliveries",
          own=True),
    Route("POST", f"{_AGENT}/turns", chat.start_turn, "create", "turns", own=True, status=202),
    Route("POST", f"{_AGENT}/turns/{{requestId}}/answer", turns.answer_turn, "update", "turns",
          own=True, status=204),
    Route("POST", f"{_AGENT}/chat", chat.write_in_chat, "create", "messages", status=202,
          uploads=True),
    Route("POST", f"{_AGENT}/chat/{{messageId}}/cancel", chat.cancel_in_chat, "create",
          "messages", status=204),

    Route("GET", f"{_AGENT}/watches", watches.list_watches, "list", "watches", own=True),
    Route("GET", _WATCH, watches.get_watch, "get", "watches", own=True),
    Route("DELETE", _WATCH, watches.cancel_watch, "delete", "watches", own=True),

    Route("GET", "/schedules", schedules.list_schedules, "list", "schedules"),
    Route("GET", "/reminders", schedules.list_reminders, "list", "reminders"),
    Route("DELETE", "/reminders/{reminder}", schedules.cancel_reminder, "delete", "reminders",
          status=204),

    Route("GET", "/takeovers", takeovers.list_takeovers, "list", "takeovers"),
    Route("POST", f"{_CONVERSATION}/takeover", takeovers.take_over, "create", "takeovers"),
    Route("POST", f"{_CONVERSATION}/takeover/messages", takeovers.send_as_operator, "update",
          "takeovers", status=202),
    Route("DELETE", f"{_CONVERSATION}/takeover", takeovers.hand_back, "delete", "takeovers",
          status=204),

    Route("GET", "/conversations", conversations.list_conversations, "list", "conversations"),
    Route("GET", _CONVERSATION, conversations.get_conversation, "get", "conversations"),
    Route("POST", f"{_CONVERSATION}/read", conversations.mark_read, "patch", "conversations"),
    Route("POST", f"{_CONVERSATION}/archive", conversations.archive_conversation, "update",
          "conversations"),
    Route("DELETE", f"{_CONVERSATION}/sharelinks", conversations.revoke_share_links, "update",
          "conversations", status=204),
    Route("GET", f"{_CONVERSATION}/messages", conversations.list_messages, "list", "messages"),
    Route("GET", f"{_CONVERSATION}/turn", conversations.get_turn, "list", "messages"),
    Route("GET", f"{_CONVERSATION}/files/{{file}}", files.get_file, "list", "messages",
          media_type=files.TYPE),
    Route("GET", "/messages", conversations.search_messages, "list", "messages"),
    Route("GET", "/events", events.stream_events, "watch", "messages", media_type=events.TYPE),

    Route("GET", "/turns", turns.list_turns, "list", "messages"),
    Route("GET", "/turns/{turnId}", turns.get_turn_record, "list", "messages"),
    Route("GET", "/failedturns", failed_turns.list_failed_turns, "list", "failedturns"),
    Route("POST", "/failedturns/{turnId}/replay", failed_turns.replay_failed_turn, "update",
          "failedturns", status=204),
    Route("POST", "/failedturns/{turnId}/dismiss", failed_turns.dismiss_failed_turn, "update",
          "failedturns", status=204),
    Route("POST", "/failedturns/replay", failed_turns.replay_failed_turns, "update", "failedturns"),
    Route("POST", "/failedturns/dismiss", failed_turns.dismiss_failed_turns, "update",
          "failedturns"),

    Route("GET", "/approvals", approvals.list_approvals, "list", "approvals"),
    Route("GET", "/prompts", prompts.list_prompts, "list", "prompts"),
    Route("POST", "/prompts/{prompt}/answer", prompts.answer_prompt, "update", "prompts",
          status=204),

    Route("GET", "/deadletters", dead_letters.list_dead_letters, "list", "deliveries"),
    Route("POST", "/deadletters/{letter}/replay", dead_letters.replay_dead_letter, "update",
          "deliveries", status=204),
    Route("POST", "/deadletters/{letter}/dismiss", dead_letters.dismiss_dead_letter, "update",
          "deliveries", status=204),
    Route("POST", "/deadletters/replay", dead_letters.replay_dead_letters, "update", "deliveries"),
    Route("POST", "/deadletters/dismiss", dead_letters.dismiss_dead_letters, "update",
          "deliveries"),

    Route("GET", f"{_CHANNEL}/decisions/{{address}}", people.explain_policy, "get",
          "decisions"),
    Route("GET", "/addresses/{address}", exports.export_address, "get", "addresses"),
    Route("DELETE", "/addresses/{address}", people.erase_address, "delete", "addresses"),
)
# fmt: on
