-- Gives the one Channel 10,000 people, each with 50 questions of 8 words and 50 replies of 30 words.
-- The words come from a vocabulary of 50,000, with the frequencies of Zipf's law. The word of rank N
-- is `word(N)`, and one text in five has an accent.

SELECT setseed(0.5);

CREATE FUNCTION word(rank integer) RETURNS text IMMUTABLE
RETURN translate(left(md5(rank::text), 4 + length(rank::text)), '0123456789', 'ghilmnorst');

INSERT INTO conversations (channel_id, space, session, destination, peer)
SELECT (SELECT id FROM channels), 'default', 'telegram:' || chat, jsonb_build_object('chat', chat::text),
    ARRAY['telegram:' || chat]
FROM generate_series(5000000001, 5000010000) AS chat;

WITH vocabulary AS MATERIALIZED (
    -- Bytes in slots of one size are much quicker to pick from than an array of texts.
    SELECT convert_to(string_agg(rpad(word(rank), 9), '' ORDER BY rank), 'UTF8') AS words
    FROM generate_series(1, 50000) AS rank
), people AS MATERIALIZED (
    SELECT id, channel_id, jsonb_build_object('address', peer[1], 'name',
        initcap(word(100 + floor(random() * 300)::integer) || ' ' || word(right(session, 5)::integer))
    ) AS sender FROM conversations
)
INSERT INTO messages (conversation_id, channel_id, direction, kind, text, sender, once)
SELECT id, channel_id, direction, 'text', (
        SELECT string_agg(rtrim(encode(
            substring((TABLE vocabulary) FROM 9 * floor(50000 ^ random())::integer - 8 FOR 9), 'escape'
        )), ' ') FROM generate_series(1, length) WHERE turn > 0 AND people.id IS NOT NULL
    ) || CASE WHEN random() < 0.2 THEN ', voilà.' ELSE '.' END,
    CASE WHEN direction = 'in' THEN sender END, CASE WHEN direction = 'in' THEN id || ' ' || turn END
FROM generate_series(1, 50) AS turn, people,
    (VALUES ('in', 8), ('out', 30)) AS said (direction, length)
ORDER BY turn;

INSERT INTO participants
SELECT DISTINCT ON (conversation_id) conversation_id, sender ->> 'address', false, id,
    sender ->> 'name', NULL, participant_key(sender, NULL, NULL)
FROM messages WHERE direction = 'in' AND once LIKE '% 50';
