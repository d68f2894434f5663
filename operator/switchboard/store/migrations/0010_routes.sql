-- Each route of a Channel has conversations of its own. The empty name is the Channel's own Agent.
ALTER TABLE conversations ADD route text NOT NULL DEFAULT '';
DROP INDEX conversations_current;
CREATE UNIQUE INDEX conversations_current ON conversations (channel_id, space, route, session)
    WHERE archived_at IS NULL;
CREATE INDEX conversations_on_routes ON conversations (channel_id) WHERE route <> '';

-- The spaces that only the Channel's routes use. Like `own_space`, they are copied from the Channel.
ALTER TABLE channels ADD route_spaces text[] NOT NULL DEFAULT '{}';
