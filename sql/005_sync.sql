-- What sync remembers of each project's n8n. None of it is conversation text.
SET search_path = agent_audit_log;

CREATE TABLE n8n (
    project_id integer PRIMARY KEY REFERENCES project,
    url text NOT NULL,
    api_key text NOT NULL,
    last_success_at timestamptz,
    failing_since timestamptz,
    problem text
);
COMMENT ON TABLE n8n IS 'The n8n that a project is connected to, and how far sync has read it.';

CREATE TABLE unread_execution (
    project_id integer NOT NULL REFERENCES project,
    id bigint NOT NULL,
    problem text,
    PRIMARY KEY (project_id, id)
);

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
