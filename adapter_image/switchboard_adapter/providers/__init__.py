"""Hold one provider for each chat platform. A provider translates and does nothing else.

Every provider uses the same file names for the same jobs, and has only the files that it needs.

    __init__.py    `provider()`, which the runtime calls
    connection.py  the runtime's Connection; start reading here
    timings.py     the periods that it works with, which tests shorten
    api.py         the client for the platform's API
    sdk.py         all that depends on an SDK's private parts
    errors.py      the platform's errors, converted to the runtime's failures
    webhook.py     registering, verifying and checking a webhook
    receiver.py    the loop that commits what arrives, in order
    history.py     fetching what was missed during an outage
    payloads.py    models of what the platform sends
    inbound.py     the translation of a payload to a Message
    content.py     a message's content, as text for an agent
    commands.py    the platform's own menu of commands
    outbound.py    the translation of a reply to a request's body
    files.py       downloads and uploads
    chats.py       looking up chats on the platform
    membership.py  looking up which groups a person is in
    ids.py         the conversion between the platform's ids and ours

The methods of a connection are documented once, on the protocols in `runtime/provider.py`.
"""
