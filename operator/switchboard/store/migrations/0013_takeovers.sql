-- Takeovers.

-- A row without an operator is an agent's request for one.
CREATE TABLE takeovers (
    conversation_id uuid PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    ordinal         bigint GENERATED ALWAYS AS IDENTITY,
    request_id      bigint,       -- The message that has the agent's reason.
    requested_at    timestamptz,
    awaited_until   timestamptz,  -- When the chat is to be told that no operator has come.
    operator        jsonb,
    started_at      timestamptz,
    expires_at      timestamptz NOT NULL
);

-- For a control message: what it records about a takeover. An outgoing message has a `sender` only
-- if an operator wrote it or caused it.
ALTER TABLE messages ADD takeover text;

ALTER TABLE conversations ADD had_operator boolean NOT NULL DEFAULT false;

-- A held turn is not leased, because an operator has its conversation.
ALTER TABLE turns ADD held boolean NOT NULL DEFAULT false;

-- Whoever queues a turn has locked its conversation, so no takeover starts meanwhile. The lock here
-- makes a takeover that ends wait until it can see the turn.
CREATE FUNCTION hold_turn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM takeovers WHERE conversation_id = NEW.conversation_id AND operator IS NOT NULL
    FOR KEY SHARE;
    NEW.held := FOUND;
    RETURN NEW;
END $$;
CREATE TRIGGER hold_turn BEFORE INSERT ON turns FOR EACH ROW WHEN (NEW.task = 'reply')
    EXECUTE FUNCTION hold_turn();

CREATE FUNCTION release_turns() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE turns SET held = false WHERE conversation_id = OLD.conversation_id AND held;
    RETURN NULL;
END $$;
CREATE TRIGGER release_turns AFTER DELETE ON takeovers FOR EACH ROW EXECUTE FUNCTION release_turns();


-- Past approvals.

CREATE INDEX approvals_in_order ON prompts (ordinal)
    WHERE prompt ->> 'kind' = 'approval' AND copy_of IS NULL;
