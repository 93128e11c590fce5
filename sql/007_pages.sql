-- What the pages need: sign-ins, and the order of the inbox.
SET search_path = agent_audit_log;

CREATE TABLE sign_in (
    hash bytea PRIMARY KEY,
    key_id integer NOT NULL REFERENCES api_key ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('cookie', 'link')),
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE sign_in IS 'Browsers'' cookies and unused sign-in links, as SHA-256 hashes. Each stands for a key.';

ALTER TABLE incident ADD created_at timestamptz NOT NULL DEFAULT clock_timestamp();
-- By its last change, so that an old fault that has come back is at the top.
CREATE INDEX incident_inbox ON incident (state, coalesce(changed_at, created_at), id);

INSERT INTO migration VALUES (7);
