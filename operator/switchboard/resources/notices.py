"""Defines the fixed sentences that Switchboard writes in a chat, which a Channel can replace."""

import re

from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.notices import AdapterNotices, ButtonLabel, Notice, sentence

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class ChatNotices(Model):
    """The notices about pairing, limits, commands and files."""

    paired: Notice = sentence("You are paired.")
    """Answers a pairing code."""

    already_paired: Notice = sentence(
        "You are paired already. That code is still good for someone else."
    )
    """Answers a pairing code that an owner has sent."""

    message_limit: Notice = sentence("The message limit is reached. Please try again later.")
    """Sent once an hour to a guest who is over a limit."""

    chat_limit: Notice = sentence(
        "This chat has reached its hourly limit. Your messages are kept, but they get no answer"
        " for now. Please write again later."
    )
    """Sent once an hour to a chat that is over `limits.turnsPerConversationPerHour`."""

    welcome: Notice = sentence("Hello! Write me a message, and I will answer.")
    """Answers `/start`, before the list of commands."""

    help: Notice = sentence("You can use these commands:")
    """Begins the list of commands that answers `/help`."""

    help_slash_reserved: Notice = sentence("Type a space or mention me before the slash.")
    """Ends that list on a platform that keeps a leading slash for itself, such as Slack."""

    status_idle: Notice = sentence("I am not working on anything for you.")
    """Answers `/status` when there is no turn that the person may know of."""

    status_working: Notice = sentence("I am working on an answer.")
    """Answers `/status` while a turn runs."""

    status_paused: Notice = sentence("I am waiting for the answer to my question.")
    """Answers `/status` while a turn waits for a prompt."""

    status_delayed: Notice = sentence("I cannot answer at the moment, and will keep trying.")
    """Answers `/status` while a turn waits for an agent that is down."""

    status_queued: Notice = sentence("Messages that are waiting: {count}.")
    """Counts the queued turns in the answer to `/status`."""

    cancelled: Notice = sentence("Cancelled.")
    """Answers `/cancel` and `/stop`."""

    nothing_to_cancel: Notice = sentence("There is nothing to cancel.")
    """Answers `/cancel` and `/stop` when there is no turn."""

    cannot_cancel: Notice = sentence("Only the person who asked can cancel that.")
    """Answers a guest's `/cancel` of someone else's turn."""

    new_conversation: Notice = sentence("Started a new conversation.")
    """Answers `/new`."""

    unfinished_cancelled: Notice = sentence(
        "I have cancelled the messages that were still waiting for an answer."
    )
    """Added when a new conversation has ended turns of the old one."""

    cannot_start_new: Notice = sentence(
        "Someone else is waiting for something in this conversation, so only the owner can"
        " start a new one now."
    )
    """Answers a guest's `/new` while someone else has a turn or a watch."""

    file_not_sent: Notice = sentence("{name} could not be sent: {reason}.")
    """Names a file of a reply that could not be sent. The `{reason}` is in English."""

    more_files_not_sent: Notice = sentence("Nor could {count} more.")
    """Counts the files that could not be sent, after the first ten."""

    file_not_seen: Notice = sentence("I could not read {name}: {reason}.")
    """Names a file that the agent could not be shown. The `{reason}` is in English."""

    more_files_not_seen: Notice = sentence("Nor could I read {count} more.")
    """Counts the files that the agent could not be shown, after the first ten."""

    cannot_listen: Notice = sentence("I cannot listen to voice messages. Please write instead.")
    """Answers a voice note that a model or a remote agent cannot take without `transcription`."""

    not_transcribed: Notice = sentence("Sorry, I could not listen to that voice message.")
    """Sent when a turn is given up because the transcription server has failed."""

    transcription_failed: Notice = sentence(
        "The transcription failed with `{kind}`. Look at the Agent's status, and check its"
        " `transcription`."
    )
    """Tells the owner the kind of the transcription server's failure."""


class PromptNotices(Model):
    """The notices that go with prompts."""

    approve: ButtonLabel = sentence("Approve")
    """The label of the button that approves. It also counts as a typed answer."""

    deny: ButtonLabel = sentence("Deny")
    """The label of the button that denies. It also counts as a typed answer."""

    decline: Notice = sentence("Decline")
    """Stands in the transcript for the answer that picks none of the options."""

    reply_yes_or_no: Notice = sentence("Reply YES or NO.")
    """Ends an approval that has no buttons."""

    quote_yes_or_no: Notice = sentence("Reply to this message with YES or NO.")
    """Ends an approval whose answer must quote it."""

    reply_yes_or_no_with_number: Notice = sentence(
        "Reply YES {number} or NO {number}.", needs="number"
    )
    """Ends an approval whose answer must repeat a number. It must contain `{number}`."""

    say_yes_or_no: Notice = sentence("Say yes or press 1. Say no or press 2.")
    """Ends an approval on a phone call."""

    reply_option: Notice = sentence("Reply with a number.")
    """Ends a choice that has no buttons."""

    quote_option: Notice = sentence("Reply to this message with a number.")
    """Ends a choice whose answer must quote it."""

    reply_option_with_number: Notice = sentence(
        "Reply with a number, followed by {number}.", needs="number"
    )
    """Ends a choice whose answer must repeat a number. It must contain `{number}`."""

    say_option: Notice = sentence("Say or press a number.")
    """Ends a choice on a phone call."""

    credential_link: Notice = sentence(
        "Choose a credential here. The link works once: {url}", needs="url"
    )
    """Ends a credential prompt. It must contain `{url}`."""

    credential_link_sent: Notice = sentence("I have sent you the link in a direct message.")
    """Ends a credential prompt in a group."""

    no_credential_link: Notice = sentence(
        "I cannot offer a link for this here, so it counts as declined."
    )
    """Ends a credential prompt for which no link can be offered."""

    about_message: Notice = sentence("This is about a message from {sender} on {channel}.")
    """Begins the copy of a prompt that is sent to an approver."""

    only_asker_or_owner: Notice = sentence(
        "Only the person who was asked, or the owner, can answer this."
    )
    """Says who may answer a prompt that needs no approver."""

    only_approvers: Notice = sentence("Only {names} can approve this.")
    """Says who may approve."""

    nobody_can_answer: Notice = sentence("Nobody can answer this here at the moment.")
    """Sent in reply to an answer while the prompt's Agent is missing."""

    the_owner: Notice = sentence("the owner")
    """Stands for the owner among the `{names}` of approvers."""

    an_approver: Notice = sentence("an approver")
    """Stands for the `{names}` of approvers if none can be named."""

    another_approver: Notice = sentence("another approver")
    """Stands for the approvers after the fifth."""

    one_or_other: Notice = sentence("{others} or {last}")
    """Joins the `{names}` of approvers."""

    answer_closed: Notice = sentence("That question is no longer open.")
    """Sent in reply to an answer to a closed prompt."""

    answer_ambiguous: Notice = sentence(
        "I cannot tell which question that answers. Please answer the one that you mean."
    )
    """Sent in reply to an answer that could belong to several questions."""

    answer_by_button: Notice = sentence("To answer the question, press one of its buttons.")
    """Says how to answer a prompt that has buttons."""

    answer_by_quote: Notice = sentence(
        "To answer the question, reply to its message, so that your answer quotes it."
    )
    """Says how to answer a prompt by quoting it."""

    answer_with_number: Notice = sentence(
        "To answer the question, add the 4-digit number that it shows."
    )
    """Says how to answer a prompt that shows a number."""

    answer_by_link: Notice = sentence("To answer the question, open the link that I sent you.")
    """Says how to answer a credential prompt."""

    wrong_number: Notice = sentence("That is not the number that the question shows.")
    """Sent in reply to an approval with a wrong number."""

    too_many_wrong_numbers: Notice = sentence(
        "The number was wrong too many times, so the request is denied."
    )
    """Sent in reply to the fifth wrong number."""

    waiting_for_you: Notice = sentence(
        "My question is still open. I will get to your message once it is answered."
    )
    """Sent to a person who writes something else while a prompt waits for their answer."""

    waiting_for_other: Notice = sentence(
        "I am waiting for an answer from someone else. I will get to your message after that."
    )
    """Sent to a person whose message waits behind a prompt that they cannot answer."""

    how_to_cancel: Notice = sentence("To drop the question, send /cancel.")
    """Added to those two notices for a person who may cancel the paused turn."""

    how_to_cancel_on_call: Notice = sentence("To drop the question, press star.")
    """Takes the place of `howToCancel` on a phone call."""

    shown_approved: Notice = sentence("✅ Approved")
    """Added to a prompt that was approved, where messages can be edited."""

    shown_denied: Notice = sentence("❌ Denied")
    """Added to a prompt that was denied."""

    shown_declined: Notice = sentence("❌ Declined")
    """Added to a prompt of which no option was picked."""

    shown_chosen: Notice = sentence("✅ {option}, chosen")
    """Added to a choice that was answered."""

    shown_credential_chosen: Notice = sentence("✅ A credential, chosen")
    """Added to a credential prompt that was answered."""

    shown_by: Notice = sentence("{outcome} by {name}")
    """Joins one of those five outcomes with the name of the person who answered."""

    shown_expired: Notice = sentence("*Expired.*")
    """Added to a prompt that has expired."""

    shown_cancelled: Notice = sentence("*Cancelled.*")
    """Added to a prompt that was cancelled."""

    confirm_approved: Notice = sentence("Approved.")
    """Confirms an approver's approval, where messages cannot be edited."""

    confirm_denied: Notice = sentence("Denied.")
    """Confirms an approver's denial, where messages cannot be edited."""

    confirm_chosen: Notice = sentence("Noted.")
    """Confirms an approver's choice, where messages cannot be edited."""

    question_expired: Notice = sentence("The question has expired without an answer.")
    """Follows an expired prompt in the transcript. It is also sent where messages cannot be
    edited."""

    question_cancelled: Notice = sentence("The question was cancelled.")
    """Follows a cancelled prompt in the transcript."""

    could_not_ask: Notice = sentence(
        "I need an answer to go on, but I could not ask my question here, so I have stopped."
    )
    """Sent when a turn ends because its prompt cannot be shown or delivered."""

    rerouted: Notice = sentence(
        "Another agent now answers you here, so I have stopped working on your message. Please send"
        " it again."
    )
    """Ends a turn whose sender's messages now take another route."""

    question_dropped: Notice = sentence(
        "I have dropped your earlier request, because my question about it was not answered."
    )
    """Spoken when a turn ends because its prompt was not heard, or belongs to an earlier phone
    call."""


class AccessNotices(Model):
    """The notices that go with requests for access."""

    access_request: Notice = sentence("{address} asks to talk to me.", needs="address")
    """Puts a stranger's request to the owner. It must contain `{address}`."""

    access_request_name: Notice = sentence("They call themselves {name}.")
    """Follows that sentence if the stranger has a name."""

    allow: ButtonLabel = sentence("Allow")
    """The label of the button that allows a request. It also counts as a typed answer."""

    reply_allow_or_deny: Notice = sentence("Reply ALLOW {number} or DENY {number}.", needs="number")
    """Ends a request that has no buttons. It must contain `{number}`."""

    shown_allowed: Notice = sentence("✅ Allowed")
    """Added to a request that was allowed, where messages can be edited."""

    confirm_allowed: Notice = sentence("Allowed.")
    """Confirms that the owner has allowed a request."""

    access_request_closed: Notice = sentence("No such request for access is open.")
    """Sent in reply to an answer to a request that is decided, expired or unknown."""

    too_many_grants: Notice = sentence(
        "This Channel has reached its limit of grants. Revoke one, or use an AccessPolicy."
    )
    """Sent to the owner when a request cannot be allowed."""

    access_granted: Notice = sentence("You may now talk to me. Please send your message again.")
    """Tells a person that their request was allowed."""


class TurnNotices(Model):
    """The notices about a turn's progress and its failures."""

    thinking: Notice = sentence("Thinking…")
    """The placeholder that is shown while a turn runs."""

    using_tool: Notice = sentence("Using `{tool}`…")
    """Shown to the owner while a tool runs."""

    working: Notice = sentence("Working on it…")
    """Shown to a guest while a tool runs."""

    run_tool: Notice = sentence("Run `{tool}` with these arguments?", needs="tool")
    """Asks for the approval of a `model` Agent's tool call. It must contain `{tool}`."""

    failed: Notice = sentence("Sorry, I could not answer that.")
    """Sent when a turn is given up."""

    scheduled_failed: Notice = sentence("Sorry, I could not do what was scheduled: {schedule}")
    """Sent when a scheduled turn is given up. `{schedule}` is the start of a reminder's text, or
    the name of a Schedule."""

    reference: Notice = sentence("Reference: {reference}")
    """Ends each notice about a failure."""

    delayed: Notice = sentence(
        "I cannot answer at the moment. I have your message and will keep trying."
        " Send /cancel to withdraw it."
    )
    """Sent once to a chat whose turns wait for an agent that is down."""

    cut_short: Notice = sentence("*(This answer was cut short.)*")
    """Ends a reply that the agent did not finish."""

    tools_ran: Notice = sentence("These tools had already run: {tools}.")
    """Tells the owner which tools a failed or cancelled turn has run."""

    tools_started: Notice = sentence(
        "These tools were started, and I do not know whether they finished: {tools}."
    )
    """Tells the owner which tool calls of a failed or cancelled turn have no result."""

    partly_done: Notice = sentence("Part of what you asked for may already have been done.")
    """Tells a guest that a failed or cancelled turn has run tools."""

    unavailable: Notice = sentence(
        "The agent is unavailable. Check that it runs, and look at the Agent's status."
    )
    """Tells the owner of the failure `Unavailable`."""

    rate_limited: Notice = sentence(
        "The agent's server is limiting the rate of requests. Wait a while, or raise the limit of"
        " your account there."
    )
    """Tells the owner of the failure `RateLimited`."""

    quota_exhausted: Notice = sentence(
        "The account at the agent's server has no credit left. Add credit, or raise its spending"
        " limit."
    )
    """Tells the owner of the failure `QuotaExhausted`."""

    key_rejected: Notice = sentence(
        "The agent's server rejected the key. Put a valid key in the Agent's Secret."
    )
    """Tells the owner of the failure `KeyRejected`."""

    model_not_found: Notice = sentence(
        "The server does not know the model. Correct the Agent's `model.name` or `model.baseUrl`."
    )
    """Tells the owner of the failure `ModelNotFound`."""

    misconfigured: Notice = sentence(
        "The Agent's URL cannot be used. Look at the Agent's status, and correct the URL."
    )
    """Tells the owner of the failure `Misconfigured`."""

    too_long: Notice = sentence(
        "That is too much text for the agent. Send a shorter message, or send it in parts."
    )
    """Tells the owner of the failure `TooLong`."""

    timeout: Notice = sentence(
        "The agent ran out of time. Ask for less at once, or raise the Agent's `timeoutSeconds`."
    )
    """Tells the owner of the failure `Timeout`."""

    no_late_answer: Notice = sentence(
        "The agent took the message, but never posted its answer. Look at the agent's own log, or"
        " raise the Agent's `http.lateAnswerSeconds`."
    )
    """Tells the owner of the failure `NoLateAnswer`."""

    output_limit: Notice = sentence(
        "The model reached its limit on the length of an answer. Ask it to continue, or to be"
        " brief."
    )
    """Tells the owner of the failure `OutputLimit`."""

    empty_answer: Notice = sentence("The agent gave an empty answer. Try other words.")
    """Tells the owner of the failure `EmptyAnswer`."""

    refused: Notice = sentence(
        "The model or its content filter refused to answer. Try other words."
    )
    """Tells the owner of the failure `Refused`."""

    request_rejected: Notice = sentence(
        "The agent's server rejected the request. The dispatcher's log has the error's type."
    )
    """Tells the owner of the failure `RequestRejected`."""

    invalid_answer: Notice = sentence(
        "The agent's answer is not in a form that I can use. The dispatcher's log says what is"
        " wrong with it."
    )
    """Tells the owner of the failure `InvalidAnswer`."""

    task_failed: Notice = sentence("The agent's task failed. Look at the agent's own log.")
    """Tells the owner of the failure `TaskFailed`."""

    too_many_steps: Notice = sentence(
        "The model kept calling tools and did not come to an answer. Ask for less at once."
    )
    """Tells the owner of the failure `TooManySteps`."""

    token_limit: Notice = sentence(
        "This Channel has used its tokens for the day. Wait, or raise its `limits.tokensPerDay`."
    )
    """Tells the owner of the failure `TokenLimit`."""

    crashed: Notice = sentence(
        "The dispatcher crashed three times while it worked on this message. Check its log and"
        " its memory limit."
    )
    """Tells the owner of the failure `Crashed`."""

    internal: Notice = sentence(
        "Something went wrong in Switchboard. The dispatcher's log has the cause."
    )
    """Tells the owner of the failure `Internal`."""


class TakeoverNotices(Model):
    """The notices about a human operator who answers in place of the agent."""

    takeover_started: Notice = sentence("A person from our team has joined this conversation.")
    """Sent when an operator takes over."""

    takeover_cancels_question: Notice = sentence("My open question no longer needs an answer.")
    """Added to that if the takeover has cancelled a prompt."""

    takeover_ended: Notice = sentence("Our team has left this conversation. I am answering again.")
    """Sent when the operator hands back, or has not written for an hour."""

    takeover_active: Notice = sentence("A person from our team is answering in this conversation.")
    """Answers `/status` during a takeover."""

    takeover_prevents_new: Notice = sentence("You can start a new one once they have left.")
    """Follows that sentence in the answer to `/new`."""

    takeover_unanswered: Notice = sentence(
        "Nobody from our team can join right now. I will go on helping you as well as I can."
    )
    """Sent when the agent has asked for an operator, and none has come within five minutes."""

    takeover_requested: Notice = sentence(
        "{name} needs a person on {channel}: {reason}\n\nTo take over, open the console, or run"
        " `kubectl switchboard takeover {conversation} -n {namespace}`."
    )
    """Tells the owner that the agent has asked for an operator."""


class Notices(
    AdapterNotices, TakeoverNotices, TurnNotices, AccessNotices, PromptNotices, ChatNotices
):
    """The fixed sentences of a Channel, in Markdown."""


DEFAULT_NOTICES = Notices()


def fill(notice: str, **values: str) -> str:
    """Puts values in the place of their `{name}`. Any other brace in the notice stays as it is."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), notice)


def join(*sentences: str | None) -> str:
    """Returns those of the sentences that are there, as one paragraph."""
    return " ".join(filter(None, sentences))
