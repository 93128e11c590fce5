-- What sync remembers of each project's n8n. None of it is conversation text.
SET search_path = agent_audit_log;

CREATE TABLE n8n (
    project_id integer PRIMARY KEY REFERENCES project,
    url text NOT NULL,
    api_key text NOT NULL,
    connected_at timestamptz NOT NULL DEFAULT now(),
    newest_id bigint,
    newest_started_at timestamptz,
    due_at timestamptz NOT NULL DEFAULT now(),
    holder uuid,
    leased_until timestamptz,
    last_success_at timestamptz,
    failing_since timestamptz,
    problem text
);
COMMENT ON TABLE n8n IS 'The n8n that a project is connected to, and how far sync has read it.';
COMMENT ON COLUMN n8n.newest_id IS 'Each execution up to this one is read, or is in unread_execution. NULL: none was listed yet.';

CREATE TABLE unread_execution (
    project_id integer NOT NULL REFERENCES project,
    id bigint NOT NULL,
    ended boolean NOT NULL DEFAULT true,
    live boolean NOT NULL DEFAULT true,
    tries integer NOT NULL DEFAULT 0,
    retry_at timestamptz,
    page text,
    problem text,
    PRIMARY KEY (project_id, id)
);
COMMENT ON TABLE unread_execution IS 'An execution that is next in line, has yet to end, or could not be read.';
COMMENT ON COLUMN unread_execution.live IS 'False for history, which alerts nobody.';
COMMENT ON COLUMN unread_execution.page IS 'The cursor of the page that listed it, to fetch many at once.';

CREATE TABLE run_alias (
    duplicate_key uuid PRIMARY KEY,
    run_id uuid NOT NULL UNIQUE
);
COMMENT ON TABLE run_alias IS 'For a run that was both posted and synced, the key of whichever came second.';

CREATE INDEX run_synced ON run USING hash (execution_id) WHERE origin = 'sync';

CREATE VIEW sync_status AS
SELECT p.name AS project, n.url, n.last_success_at, n.failing_since, n.problem,
       (SELECT count(*) FROM unread_execution e WHERE e.project_id = n.project_id AND e.problem IS NOT NULL)
           AS unreadable_executions
FROM n8n n JOIN project p ON p.id = n.project_id;
COMMENT ON VIEW sync_status IS 'One row per project that is connected to n8n.';
COMMENT ON COLUMN sync_status.project IS 'The project: one client, or one n8n instance.';
COMMENT ON COLUMN sync_status.url IS 'The address of its n8n.';
COMMENT ON COLUMN sync_status.last_success_at IS 'When sync last caught up. NULL: it has yet to.';
COMMENT ON COLUMN sync_status.failing_since IS 'When sync began to fail. NULL: it works.';
COMMENT ON COLUMN sync_status.problem IS 'Why it fails, and the fix.';
COMMENT ON COLUMN sync_status.unreadable_executions IS 'Executions that sync could not read. `flightlog sync` names them.';

INSERT INTO migration VALUES (5);
