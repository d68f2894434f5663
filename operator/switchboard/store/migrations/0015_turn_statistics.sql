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
