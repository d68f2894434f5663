-- Routes, membership, requests for access, takeovers, and what the console needs to show them.


-- Routes.

-- Each route of a Channel has conversations of its own. The empty name is the Channel's own Agent.
ALTER TABLE conversations ADD route text NOT NULL DEFAULT '';
DROP INDEX conversations_current;
CREATE UNIQUE INDEX conversations_current ON conversations (channel_id, space, route, session)
    WHERE archived_at IS NULL;
CREATE INDEX conversations_on_routes ON conversations (channel_id) WHERE route <> '';

-- The spaces that only the Channel's routes use. Like `own_space`, they are copied from the Channel.
ALTER TABLE channels ADD route_spaces text[] NOT NULL DEFAULT '{}';


-- Membership.

-- What a platform has lately said about a person's groups. This is a cache, which every replica reads.
-- A stranger's message never makes a row.
CREATE TABLE memberships (
    channel_id   bigint NOT NULL REFERENCES channels ON DELETE CASCADE,
    address      text NOT NULL,
    groups       jsonb NOT NULL DEFAULT '{}', -- Whether the person is in each group.
    expires_at   timestamptz NOT NULL DEFAULT '-infinity',
    requested_at timestamptz, -- When the adapter was last asked to look the person up.
    requested_in text,        -- A chat of the person, until the adapter has answered.
    PRIMARY KEY (channel_id, address)
);

-- Why the adapter cannot look up each of some groups.
ALTER TABLE channels ADD group_faults jsonb NOT NULL DEFAULT '{}';


-- Requests for access.

-- Like pairings, these belong to the Channel's platform account.

-- A stranger's request for access. It has none of their text, and is deleted after a week.
CREATE TABLE access_requests (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    channel_id bigint NOT NULL REFERENCES channels,
    account    text NOT NULL,
    addresses  text[] NOT NULL,
    name       text NOT NULL,
    state      text NOT NULL DEFAULT 'Open' CHECK (state IN ('Open', 'Allowed', 'Denied')),
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),

    -- A typed answer must give it. None in the denied request that stands for a revoked grant.
    number     text,

    -- The messages that put the request to the owners.
    copies     bigint[] NOT NULL DEFAULT '{}'
);
CREATE INDEX access_requests_by_age ON access_requests (channel_id, account, created_at);

CREATE TABLE access_grants (
    channel_id bigint NOT NULL REFERENCES channels,
    account    text NOT NULL,
    address    text NOT NULL,
    name       text NOT NULL,
    granted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    granted_by jsonb,
    PRIMARY KEY (channel_id, account, address)
);

-- A denial outlasts its request, so it has only the hashes of the sender's addresses.
CREATE TABLE access_denials (
    channel_id bigint NOT NULL REFERENCES channels,
    account    text NOT NULL,
    digests    text[] NOT NULL,
    denied_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX access_denials_by_digest ON access_denials USING gin (digests);

CREATE FUNCTION address_digests(addresses text[]) RETURNS text[] LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT encode(sha256(convert_to(unnest(addresses), 'UTF8')), 'hex'))
$$;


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


-- Search.

-- Splits a text into words without case or accents. PostgreSQL's own parser and `lower` depend on the
-- database's locale, and `unaccent` is an extension, so this function uses none of them.
CREATE FUNCTION search_words(words text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS $$
DECLARE
    accents CONSTANT text :=
        '[\u00AD\u0300-\u036F\u0591-\u05BD\u05BF-\u05C7\u0640\u064B-\u065F\u0670\u200B-\u200F'
        || '\u3099\u309A\uFE00-\uFE0F\U0001F3FB-\U0001F3FF]';
    -- Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and neither have emoji.
    unspaced CONSTANT text :=
        '[\u0E00-\u0EFF\u1000-\u109F\u1780-\u17FF\u2600-\u27BF\u3005-\u3007\u3040-\u30FA'
        || '\u30FC-\u30FF\u3400-\u9FFF\U0001F000-\U0001FAFF\U00020000-\U0003FFFF]';
    separators CONSTANT text :=
        '[\u0001-/:-`{-\u00BF\u00D7\u00F7\u02BC\u0589\u05BE\u060C\u061B\u061F\u06D4\u0964\u0965'
        || '\u2000-\u25FF\u27C0-\u2BFF\u3000-\u3004\u3008-\u303F\u30FB\uFEFF]+';
    letters CONSTANT text := 'ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ'
        || 'ЂЄЅІЈЉЊЋЏАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ'
        || 'ҐҒҚҢҮҰҺӘӨҲҶ'
        || 'ԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖ'
        || 'ØøŁłĐđÐðĦħıÞƏς'
        || E'\u0660\u0661\u0662\u0663\u0664\u0665\u0666\u0667\u0668\u0669'
        || E'\u06F0\u06F1\u06F2\u06F3\u06F4\u06F5\u06F6\u06F7\u06F8\u06F9';
    plain_letters CONSTANT text := 'αβγδεζηθικλμνξοπρστυφχψω'
        || 'ђєѕіјљњћџабвгдежзиклмнопрстуфхцчшщъыьэюя'
        || 'ґғқңүұһәөҳҷ'
        || 'աբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆ'
        || 'oollddddhhiþəσ'
        || '0123456789'
        || '0123456789';
BEGIN
    IF octet_length(words) = length(words) THEN
        words := lower(words COLLATE "C");
    ELSE
        -- One ligature can become 18 letters. The limit leaves room for any text in Korean.
        words := left(normalize(words, NFKD), 300000);
        words := lower(regexp_replace(words, accents, '', 'g') COLLATE "C");
        IF words ~ ('[' || letters || ']') THEN
            words := translate(words, letters, plain_letters);
        END IF;
        words := regexp_replace(words, '[ßẞ]', 'ss', 'g');
        words := regexp_replace(regexp_replace(words, '[Ææ]', 'ae', 'g'), '[Œœ]', 'oe', 'g');
        -- Each pair of neighbours becomes a word: ABC gives A, AB, BC and C.
        words := regexp_replace(words, unspaced || '+', ' \& ', 'g');
        words := regexp_replace(words, unspaced, '\& \&', 'g');
    END IF;
    RETURN ARRAY(
        SELECT left(word, 40) FROM regexp_split_to_table(words, separators) AS word WHERE word <> ''
    );
END $$;

-- A number that is written in groups, such as a phone number, is also indexed in one piece.
CREATE FUNCTION search_vector(words text) RETURNS tsvector IMMUTABLE PARALLEL SAFE
RETURN array_to_tsvector(search_words(
    CASE WHEN words ~ '[0-9][ ()./\u00A0-]{1,3}[0-9]'
    THEN words || ' ' || regexp_replace(
        regexp_replace(words, '([0-9])[ ()./\u00A0-]{1,3}(?=[0-9])', '\1', 'g'), '[^0-9]+', ' ', 'g'
    )
    ELSE words END
));

-- The message that fills the list of pending entries has to merge it, so the list is kept short.
CREATE INDEX messages_by_word ON messages USING gin (search_vector(text))
    WITH (gin_pending_list_limit = 256) WHERE text <> '';

-- Who has written in a conversation. A row belongs to its person's latest message, so it goes
-- with that message, whether retention or erasure deletes it. Disappearing messages have a row of
-- their own, because earlier messages may outlast them.
CREATE TABLE participants (
    conversation_id uuid NOT NULL,
    address         text NOT NULL,
    disappears      boolean NOT NULL,
    message_id      bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    name            text NOT NULL,
    chat_name       text,           -- The title that the group had at that message.
    search_key      text NOT NULL,
    PRIMARY KEY (conversation_id, address, disappears)
);
CREATE INDEX participants_by_message ON participants (message_id);

-- An address counts without its platform, or "gram" would find everyone on Telegram.
CREATE FUNCTION participant_key(sender jsonb, aliases text[], chat_name text) RETURNS text STABLE
RETURN array_to_string(search_words(concat_ws(' ',
    sender ->> 'name', translate(sender ->> 'name', '''’-', ''), sender ->> 'contact', chat_name,
    regexp_replace(
        array_to_string(coalesce(aliases, ARRAY[sender ->> 'address']), ' '), '(^| )[^: ]*:', ' ', 'g'
    )
)), ' ');

INSERT INTO participants
SELECT conversation_id, address, disappears, id, name, NULL, participant_key(sender, aliases, NULL)
FROM (
    SELECT DISTINCT ON (1, 2, 3) conversation_id, sender ->> 'address' AS address,
        disappears_at IS NOT NULL AS disappears, id, coalesce(sender ->> 'name', '') AS name,
        sender, aliases
    FROM messages
    WHERE direction = 'in' AND sender IS NOT NULL AND once IS NOT NULL
        AND derived_from IS NULL AND occurrence IS NULL
    ORDER BY 1, 2, 3, coalesce(sender ->> 'name', '') = '', id DESC
) AS latest;


-- Files in the transcript.

-- A file that goes with its turn leaves its row, so that the transcript can say what became of it.
DROP FUNCTION delete_attachment CASCADE;
CREATE FUNCTION expire_attachment() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM attachment_pieces WHERE attachment_id = NEW.id;
    UPDATE attachments SET handle = NULL, size = 0, error = 'it is no longer stored'
    WHERE id = NEW.id AND EXISTS (SELECT FROM messages WHERE id = NEW.message_id);
    RETURN NULL;
END $$;
CREATE TRIGGER expire_unkept_attachment AFTER UPDATE OF turn_id, failed_turn ON attachments
    FOR EACH ROW WHEN (
        NEW.turn_id IS NULL AND NEW.failed_turn IS NULL AND NEW.error IS NULL
        AND (NEW.kept_until IS NULL OR NEW.handle IS NOT NULL)
    )
    EXECUTE FUNCTION expire_attachment();


-- Statistics.

-- What the statistics of an Agent add up. With these in one index, they read no other table.

ALTER TABLE turn_records
    ADD latency_ms    bigint,  -- Until the turn first ended or asked. None if it did neither.
    ADD input_tokens  bigint NOT NULL DEFAULT 0,
    ADD output_tokens bigint NOT NULL DEFAULT 0;

UPDATE turn_records SET
    latency_ms = CASE WHEN outcome NOT IN ('Cancelled', 'Merged', 'TakenOver') THEN (
        SELECT 1000 * extract(epoch FROM ended_at - coalesce(replayed_at, created_at))
        FROM messages WHERE id = message_id
    ) END,
    (input_tokens, output_tokens) = (
        SELECT coalesce(sum(step.input_tokens), 0), coalesce(sum(step.output_tokens), 0)
        FROM turn_steps AS step WHERE step.message_id = turn_records.message_id
    );

-- The time that a person takes to answer a prompt is not the Agent's, so a turn that continues
-- keeps its latency. A replay measures it again.
CREATE FUNCTION measure_turn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.replayed_at IS DISTINCT FROM OLD.replayed_at THEN
        NEW.latency_ms := NULL;
    ELSIF NEW.latency_ms IS NULL AND coalesce(NEW.outcome, '') NOT IN ('Cancelled', 'TakenOver') THEN
        SELECT 1000 * extract(epoch FROM now() - coalesce(NEW.replayed_at, created_at))
        INTO NEW.latency_ms FROM messages WHERE id = NEW.message_id;
    END IF;
    SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0)
    INTO NEW.input_tokens, NEW.output_tokens FROM turn_steps WHERE message_id = NEW.message_id;
    RETURN NEW;
END $$;

CREATE TRIGGER measure_turn BEFORE INSERT OR UPDATE OF outcome ON turn_records FOR EACH ROW
    WHEN (NEW.attempts > 0) EXECUTE FUNCTION measure_turn();

CREATE INDEX turn_records_by_end ON turn_records (channel_id, agent, ended_at)
    INCLUDE (failure, latency_ms, input_tokens, output_tokens) WHERE attempts > 0;


-- Dead letters and credential pages.

-- A dismissed delivery is still Refused in its transcript, but is no longer a dead letter.
ALTER TABLE outbox ADD dismissed boolean NOT NULL DEFAULT false;

-- A digest of the form that answered a credential prompt, by which a repeat of it is known.
ALTER TABLE prompts ADD form_digest text;

-- The accounts that a Channel had before its present one. A message belongs to the first of them
-- that lasted until it was written.
CREATE TABLE former_accounts (
    channel_id bigint NOT NULL REFERENCES channels,
    account    text,  -- None for a period whose account is not known.
    until      timestamptz NOT NULL
);
CREATE INDEX former_accounts_in_order ON former_accounts (channel_id, until);

CREATE FUNCTION record_former_account() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO former_accounts VALUES (OLD.id, OLD.account, clock_timestamp());
    RETURN NULL;
END $$;
CREATE TRIGGER account_left AFTER UPDATE OF account ON channels FOR EACH ROW
    WHEN (OLD.account IS NOT NULL AND OLD.account IS DISTINCT FROM NEW.account)
    EXECUTE FUNCTION record_former_account();

-- Earlier changes were not recorded, but an incoming message's key and a pairing each name the
-- account of their time, and a pending delivery is the present account's. The account is unknown
-- before the first such sighting, and between two that differ.
WITH affected AS (
    SELECT id, account FROM channels
    WHERE id IN (SELECT channel_id FROM outbox WHERE state <> 'Sent')
), sightings (channel_id, account, seen_at) AS (
    SELECT id, account, now() FROM affected
    UNION ALL
    SELECT channel_id, pairings.account, paired_at
    FROM pairings JOIN affected ON affected.id = channel_id
    UNION ALL
    SELECT channel_id,
        CASE WHEN starts_with(once, account || ' ') THEN account ELSE split_part(once, ' ', 1) END,
        created_at
    FROM messages JOIN affected ON affected.id = channel_id
    WHERE direction = 'in' AND split_part(once, ' ', 1) LIKE '%:%'
    UNION ALL
    SELECT affected.id, account, created_at
    FROM outbox JOIN affected ON affected.id = channel_id JOIN messages ON messages.id = message_id
    WHERE state = 'Pending'
), steps AS (
    SELECT *, lag(account) OVER in_order AS earlier, lag(seen_at) OVER in_order AS earlier_at
    FROM sightings WINDOW in_order AS (PARTITION BY channel_id ORDER BY seen_at)
)
INSERT INTO former_accounts
SELECT channel_id, period.*
FROM steps, LATERAL (VALUES (earlier, earlier_at), (NULL, seen_at - interval '1 microsecond'))
    AS period (account, until)
WHERE earlier IS DISTINCT FROM steps.account AND until IS NOT NULL;
