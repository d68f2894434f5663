-- Every server numbers its transactions by itself. Each one that this database is restored into
-- therefore begins an era, whose numbers come after all those of the last. It has one row.
CREATE TABLE era (
    server bigint NOT NULL,
    start  bigint NOT NULL
);
INSERT INTO era SELECT system_identifier, 0 FROM pg_control_system();

-- PL/pgSQL keeps its plan. One in SQL would be parsed again by every statement that calls it.
CREATE FUNCTION transaction_number() RETURNS xid8 LANGUAGE plpgsql AS
    'BEGIN RETURN (SELECT (start + pg_current_xact_id()::text::bigint)::text::xid8 FROM era); END';

-- Ids are drawn before their transactions commit, so a reader that follows them would skip
-- messages. The event stream follows transactions instead: see store/events.py.
ALTER TABLE messages ADD COLUMN stored_by xid8;
ALTER TABLE messages ALTER COLUMN stored_by SET DEFAULT transaction_number();
CREATE INDEX messages_by_transaction ON messages (stored_by, id);
