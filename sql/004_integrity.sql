-- What keeps the record whole: the ledger, the one way to erase, and the triggers that refuse all others.
SET search_path = agent_audit_log;

CREATE TABLE ledger (
    position bigint PRIMARY KEY,
    run_id uuid NOT NULL,
    version integer NOT NULL,
    facts bytea NOT NULL,
    content bytea,
    hash bytea NOT NULL
);
COMMENT ON TABLE ledger IS 'A hash chain over every assessment and, as version 0, every erasure.';
COMMENT ON COLUMN ledger.facts IS 'The fingerprint of what outlives an erasure.';
COMMENT ON COLUMN ledger.content IS 'The salted fingerprint of the text. NULL: it was erased before it was sealed.';
COMMENT ON COLUMN ledger.hash IS 'SHA-256 of the hash before it and of this entry.';

CREATE TABLE ledger_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL,
    hash bytea NOT NULL
);
COMMENT ON TABLE ledger_head IS 'The end of the chain. Whoever seals holds the lock on this row.';
INSERT INTO ledger_head (position, hash) VALUES (0, sha256(''));

-- Removes the text of runs, and whatever quotes it. Returns how many had not been erased before.
CREATE FUNCTION erase_runs(_runs uuid[], _reason text) RETURNS integer
LANGUAGE plpgsql SET search_path = agent_audit_log AS $$
DECLARE
    _count integer;
BEGIN
    PERFORM FROM run WHERE id = ANY (_runs) ORDER BY id FOR UPDATE;
    WITH erased AS (
        INSERT INTO erasure (run_id, reason) SELECT id, _reason FROM run WHERE id = ANY (_runs)
        ON CONFLICT DO NOTHING RETURNING run_id)
    INSERT INTO unsealed SELECT run_id, 0 FROM erased;
    GET DIAGNOSTICS _count = ROW_COUNT;
    DELETE FROM content WHERE run_id = ANY (_runs);
    DELETE FROM step WHERE run_id = ANY (_runs);
    UPDATE assessment SET audit_note = NULL, flight_log = NULL, numbers = NULL
    WHERE run_id = ANY (_runs) AND audit_note IS NOT NULL;
    UPDATE finding SET message = NULL WHERE run_id = ANY (_runs) AND message IS NOT NULL;
    UPDATE incident SET note = NULL
    WHERE id = ANY (ARRAY(SELECT incident_id FROM finding WHERE run_id = ANY (_runs))) AND note IS NOT NULL;
    RETURN _count;
END $$;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = format('%s on %s is refused: the log is append-only.', TG_OP, TG_TABLE_NAME),
        HINT = 'To remove a conversation, use `flightlog erase`.';
END $$;

-- Lets through only what erase_runs does: deleting an erased run's row, or emptying the columns named.
CREATE FUNCTION allow_only_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM agent_audit_log.erasure WHERE run_id = OLD.run_id) THEN
        IF TG_OP = 'DELETE' THEN
            RETURN OLD;
        ELSIF jsonb_strip_nulls(to_jsonb(NEW)) = jsonb_strip_nulls(to_jsonb(OLD) - TG_ARGV) THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE insufficient_privilege USING MESSAGE = format('%s on %s is refused: the log is append-only.', TG_OP, TG_TABLE_NAME),
        HINT = 'To remove a conversation, use `flightlog erase`.';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON run EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON model_call EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON erasure EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON content EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON step EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON assessment EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON finding EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OF id, key, project_id, kind OR DELETE OR TRUNCATE ON incident
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER erasure_only BEFORE DELETE ON content FOR EACH ROW EXECUTE FUNCTION allow_only_erasure();
CREATE TRIGGER erasure_only BEFORE DELETE ON step FOR EACH ROW EXECUTE FUNCTION allow_only_erasure();
CREATE TRIGGER erasure_only BEFORE UPDATE ON assessment
    FOR EACH ROW EXECUTE FUNCTION allow_only_erasure('audit_note', 'flight_log', 'numbers');
CREATE TRIGGER erasure_only BEFORE UPDATE ON finding FOR EACH ROW EXECUTE FUNCTION allow_only_erasure('message');

INSERT INTO migration VALUES (4);
