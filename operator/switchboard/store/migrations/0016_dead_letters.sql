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
