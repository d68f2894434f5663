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
