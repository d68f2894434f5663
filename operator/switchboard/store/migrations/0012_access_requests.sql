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
