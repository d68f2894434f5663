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
