-- The views. docs/sql.md says which ones are for users; the others are their building blocks.
SET search_path = agent_audit_log;

CREATE VIEW run_header AS
SELECT p.name AS project, r.id AS run_id, r.logged_at, r.received_at, r.project_id, r.origin,
       r.execution_id, r.execution_mode, r.workflow_id, r.workflow_name, r.instance_url, r.node,
       r.node_run, r.node_output, r.item_index
FROM run r LEFT JOIN project p ON p.id = r.project_id;
COMMENT ON VIEW run_header IS 'Internal: each run with the name of its project.';

CREATE VIEW current_assessment AS
SELECT r.*, a.version, a.content_version, a.assessed_at, a.status, a.usage, a.model, a.tools, a.failed,
       a.durations_ms, a.audit_note, a.flight_log, a.numbers
FROM run_header r JOIN assessment a USING (run_id)
WHERE NOT EXISTS (
    SELECT FROM assessment later WHERE later.run_id = a.run_id AND later.version > a.version AND later.version > 1);
COMMENT ON VIEW current_assessment IS 'Internal: each run with its latest assessment.';

CREATE VIEW priced_call AS
SELECT (SELECT name FROM project WHERE id = m.project_id) AS project, m.*,
       trim_scale(coalesce(m.reported_cost, own.cost, m.listed_cost)) AS cost,
       CASE WHEN m.reported_cost IS NOT NULL THEN 'provider' WHEN own.cost IS NOT NULL THEN 'own'
            WHEN m.listed_cost IS NOT NULL THEN 'listed' END AS priced_by
FROM model_call m
LEFT JOIN LATERAL (
    SELECT ((m.input_tokens - coalesce(m.cached_tokens, 0)) * p.input + coalesce(m.cached_tokens, 0) * p.cached
            + m.output_tokens * p.output) * 0.000001 AS cost
    FROM price p WHERE p.model = m.model AND p.project_id = m.project_id) own ON true;
COMMENT ON VIEW priced_call IS 'Internal: the model calls of every assessment, with their cost.';

CREATE VIEW assessment_cost AS
SELECT r.project, a.run_id, a.version, calls.*, a.usage <> 'complete' OR calls.unpriced AS incomplete
FROM assessment a
LEFT JOIN run_header r USING (run_id)
CROSS JOIN LATERAL (
    SELECT sum(c.input_tokens) AS input_tokens, sum(c.output_tokens) AS output_tokens,
           CASE WHEN count(c.cost) = count(*) THEN trim_scale(sum(c.cost)) END AS total_cost,
           coalesce(bool_or(c.cost IS NULL AND c.input_tokens IS NOT NULL), false) AS unpriced
    FROM priced_call c WHERE c.run_id = a.run_id AND c.version = a.version) calls;
COMMENT ON VIEW assessment_cost IS 'Internal: the tokens and cost of every assessment.';

CREATE FUNCTION cost_advice(unseen boolean, estimated boolean, unpriced boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(ltrim(
    CASE WHEN unseen THEN 'Some model calls were not reported: run `flightlog connect` to read them from n8n, '
        'and let the workflow save its executions.' ELSE '' END
    || CASE WHEN estimated THEN ' n8n guessed some token counts: for true ones, turn off Use Responses API in the '
        'OpenAI Chat Model node, and turn off streaming with Groq.' ELSE '' END
    || CASE WHEN unpriced THEN ' A model has no known price: set one with `flightlog prices set`.' ELSE '' END), '');

CREATE VIEW flight_log AS
SELECT a.project, a.run_id, a.execution_id, a.execution_mode, c.session_id, a.workflow_id, a.workflow_name,
       a.logged_at, coalesce(t.step_index, 0)::integer AS step_index,
       coalesce(t.tool, CASE WHEN a.tools IS NULL THEN 'unknown' ELSE 'none' END) AS tool_name,
       s.input AS tool_input, s.observation, t.failed, t.duration_ms,
       left(c.question, 300) AS question_excerpt, left(c.output, 300) AS final_answer_excerpt,
       a.status AS audit_status, a.audit_note
FROM current_assessment a
LEFT JOIN content c ON c.run_id = a.run_id AND c.version = a.content_version
LEFT JOIN LATERAL unnest(a.tools, a.failed, a.durations_ms) WITH ORDINALITY t (tool, failed, duration_ms, step_index)
    ON true
LEFT JOIN step s ON s.run_id = a.run_id AND s.version = a.content_version AND s.step_index = t.step_index;
COMMENT ON VIEW flight_log IS 'One row per tool call. A run without calls has one row, at step 0.';

CREATE VIEW run_log AS
SELECT a.project, a.run_id, a.execution_id, a.execution_mode, c.session_id, a.workflow_id, a.workflow_name,
       a.node, a.logged_at, c.question AS input, c.output, c.error,
       CASE WHEN a.tools IS NOT NULL THEN (
           SELECT coalesce(json_agg(json_build_object(
                      'tool', t.tool, 'input', s.input, 'observation', s.observation, 'failed', t.failed)
                      ORDER BY t.step_index), '[]')
           FROM unnest(a.tools, a.failed) WITH ORDINALITY t (tool, failed, step_index)
           LEFT JOIN step s ON s.run_id = a.run_id AND s.version = a.content_version AND s.step_index = t.step_index)
       END AS actions,
       a.tools, a.model,
       -- Each of these is its own subquery so that a query pays only for the columns and rows that it shows.
       (SELECT input_tokens + output_tokens FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)) AS tokens,
       (SELECT input_tokens FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)) AS input_tokens,
       (SELECT output_tokens FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)) AS output_tokens,
       (SELECT total_cost FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)) AS total_cost,
       a.usage,
       (SELECT cost_advice(a.usage IN ('partial', 'unknown'), a.usage = 'estimated', unpriced)
        FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)) AS advice,
       a.status AS audit_status, a.audit_note, c.system_message, c.context, c.metadata, a.origin,
       (SELECT erased_at FROM erasure e WHERE e.run_id = a.run_id) AS erased_at
FROM current_assessment a
LEFT JOIN content c ON c.run_id = a.run_id AND c.version = a.content_version;
COMMENT ON VIEW run_log IS 'One row per run: one answer of one agent.';

CREATE VIEW number_sources AS
SELECT a.project, a.run_id, a.execution_id, a.workflow_name, a.logged_at, n.text AS number,
       n.start AS start_offset, n."end" AS end_offset, n.source IS NOT NULL AS supported, n.source, n.way,
       n.step AS step_index, n.earlier_run AS earlier_run_id, n.working, n.near AS nearest
FROM current_assessment a
CROSS JOIN LATERAL json_to_recordset(a.numbers) n (
    text text, start integer, "end" integer, source text, way text, step integer, earlier_run uuid, working text, near text);
COMMENT ON VIEW number_sources IS 'One row per number in an answer, with where it came from.';

CREATE VIEW model_usage AS
SELECT a.project, a.run_id, a.execution_id, c.session_id, a.logged_at, a.workflow_id, a.workflow_name,
       m.call_index, m.model, m.reported_model, m.provider, m.input_tokens, m.cached_tokens, m.cache_write_tokens,
       m.output_tokens, m.reasoning_tokens, m.cost, m.priced_by, m.estimated, a.usage
FROM current_assessment a
JOIN priced_call m USING (run_id, version)
LEFT JOIN content c ON c.run_id = a.run_id AND c.version = a.content_version;
COMMENT ON VIEW model_usage IS 'One row per model call.';

CREATE VIEW current_finding AS
SELECT (SELECT p.name FROM incident i JOIN project p ON p.id = i.project_id WHERE i.id = f.incident_id) AS project,
       f.id AS finding_id, f.incident_id, f.logged_at, f.run_id, f.version, f.kind, f.severity, f.message
FROM finding f
WHERE NOT EXISTS (
    SELECT FROM assessment later WHERE later.run_id = f.run_id AND later.version > f.version AND later.version > 1);
COMMENT ON VIEW current_finding IS 'Internal: the findings that no later assessment has replaced.';

CREATE VIEW incidents AS
SELECT p.name AS project, i.id AS incident_id, i.state, i.kind,
       -- A recovered tool failure is only for review, but it must not soften an incident that was announced.
       CASE WHEN latest.severity = 'review' AND i.announced THEN 'flagged' ELSE latest.severity END AS severity,
       coalesce(latest.message, 'The text of this run was erased.') AS summary, latest.workflow_name,
       (SELECT min(f.logged_at) FROM finding f WHERE f.incident_id = i.id) AS first_seen,
       latest.logged_at AS last_seen,
       (SELECT count(DISTINCT f.run_id) FROM finding f WHERE f.incident_id = i.id) AS runs,
       latest.run_id,
       (SELECT r.execution_id FROM run r WHERE r.id = latest.run_id) AS execution_id,
       (SELECT c.session_id FROM content c WHERE c.run_id = latest.run_id ORDER BY c.version DESC LIMIT 1) AS session_id,
       i.changed_at, i.changed_by, i.note
FROM incident i
JOIN project p ON p.id = i.project_id
CROSS JOIN LATERAL (
    SELECT * FROM finding f WHERE f.incident_id = i.id ORDER BY f.logged_at DESC, f.id DESC LIMIT 1) latest;
COMMENT ON VIEW incidents IS 'One row per fault, however many runs it touched.';

CREATE VIEW rejected_payloads AS
SELECT p.name AS project, r.received_at, r.reason, r.body
FROM rejection r JOIN project p ON p.id = r.project_id;
COMMENT ON VIEW rejected_payloads IS 'One row per body that was refused from a valid key, masked. Kept for 30 days.';

-- Totals. The tally holds the sealed assessments, and the few unsealed ones are added when it is read.
CREATE VIEW contribution AS
SELECT r.project, a.run_id, a.version, r.project_id,
       (r.logged_at AT TIME ZONE coalesce((SELECT value FROM setting WHERE name = 'timezone'), 'UTC'))::date AS day,
       r.workflow_id, r.workflow_name, r.logged_at, part.*
FROM assessment a
JOIN run_header r USING (run_id)
CROSS JOIN LATERAL (
    SELECT 'status' AS dimension, a.status AS name, false AS failed, u.incomplete, a.usage = 'estimated' AS estimated,
           u.unpriced AND a.usage = 'complete' AS unpriced, u.input_tokens, u.output_tokens, u.total_cost AS cost
    FROM assessment_cost u WHERE (u.run_id, u.version) = (a.run_id, a.version)
    UNION ALL
    SELECT 'model', m.model, false, a.usage <> 'complete' OR m.cost IS NULL, a.usage = 'estimated',
           m.cost IS NULL AND a.usage = 'complete', m.input_tokens, m.output_tokens, m.cost
    FROM priced_call m WHERE (m.run_id, m.version) = (a.run_id, a.version)
    UNION ALL
    SELECT 'tool', t.tool, t.failed IS TRUE, t.failed IS NULL, false, false, NULL, NULL, NULL
    FROM unnest(a.tools, a.failed) t (tool, failed)) part;
COMMENT ON VIEW contribution IS 'Internal: what each assessment adds to the totals.';

CREATE VIEW tally_change AS
SELECT c.project, a.run_id, a.version, c.project_id, c.day, c.workflow_id, c.workflow_name, c.dimension, c.name,
       c.logged_at AS last_seen, sign AS count, sign * c.failed::integer AS failures,
       sign * c.incomplete::integer AS incomplete, sign * c.estimated::integer AS estimated,
       sign * c.unpriced::integer AS unpriced, sign * (c.input_tokens IS NOT NULL)::integer AS counted,
       sign * (c.cost IS NOT NULL)::integer AS priced, sign * coalesce(c.input_tokens, 0) AS input_tokens,
       sign * coalesce(c.output_tokens, 0) AS output_tokens, sign * coalesce(c.cost, 0) AS cost
FROM assessment a
CROSS JOIN LATERAL (VALUES (1, a.version), (-1, a.version - 1)) change (sign, version)
-- OFFSET 0, here and below, keeps a subquery to index lookups whatever the statistics say.
CROSS JOIN LATERAL (
    SELECT * FROM contribution c
    WHERE c.run_id = a.run_id AND c.version = change.version AND change.version > 0 OFFSET 0) c;
COMMENT ON VIEW tally_change IS 'Internal: each assessment adds its own part, and takes away that of the one before.';

CREATE VIEW totals AS
SELECT p.name AS project, t.*
FROM (
    SELECT project_id, day, workflow_id, workflow_name, dimension, name, last_seen, count, failures, incomplete,
           estimated, unpriced, counted, priced, input_tokens, output_tokens, cost
    FROM tally
    UNION ALL
    SELECT project_id, day, workflow_id, workflow_name, dimension, name, last_seen, count, failures, incomplete,
           estimated, unpriced, counted, priced, input_tokens, output_tokens, cost
    FROM unsealed u
    CROSS JOIN LATERAL (SELECT * FROM tally_change c WHERE (c.run_id, c.version) = (u.run_id, u.version) OFFSET 0) c
) t JOIN project p ON p.id = t.project_id;
COMMENT ON VIEW totals IS 'Internal: parts to be summed, by day, workflow, and status, model or tool.';

CREATE VIEW cost_by_month AS
SELECT project, date_trunc('month', day::timestamp)::date AS month, workflow_id, workflow_name,
       sum(count)::bigint AS runs,
       CASE WHEN sum(counted) > 0 THEN sum(input_tokens)::bigint END AS input_tokens,
       CASE WHEN sum(counted) > 0 THEN sum(output_tokens)::bigint END AS output_tokens,
       CASE WHEN sum(priced) > 0 THEN trim_scale(sum(cost)) END AS total_cost,
       sum(incomplete)::bigint AS incomplete_runs,
       cost_advice(sum(incomplete - estimated - unpriced) > 0, sum(estimated) > 0, sum(unpriced) > 0) AS advice
FROM totals WHERE dimension = 'status'
GROUP BY project, month, workflow_id, workflow_name;
COMMENT ON VIEW cost_by_month IS 'One row per month and workflow.';

CREATE VIEW tool_stats AS
SELECT project, day, workflow_id, workflow_name, name AS tool_name, sum(count)::bigint AS calls,
       sum(failures)::bigint AS failures, sum(incomplete)::bigint AS unknown_outcomes
FROM totals WHERE dimension = 'tool'
GROUP BY project, day, workflow_id, workflow_name, name
HAVING sum(count) > 0;
COMMENT ON VIEW tool_stats IS 'One row per day, workflow and tool.';

-- A column means the same in every view, so each is described once. 'view.column' marks an exception.
DO $$
DECLARE
    meanings jsonb := $json${
    "actions": "The tool calls in order, as JSON. NULL: steps were not reported.",
    "advice": "Why the cost is incomplete, and what to do about it. NULL: it is complete.",
    "audit_note": "The verdict in a few words, fit to show in the chat.",
    "audit_status": "The worst finding: flagged, review or unchecked; with none, clean.",
    "body": "The body, with secrets masked. NULL: it was too large to keep.",
    "cache_write_tokens": "The part of input_tokens that was written to the provider's cache.",
    "cached_tokens": "The part of input_tokens that was read from the provider's cache.",
    "call_index": "The call's place in its run, from 1.",
    "calls": "How often the tool was called.",
    "changed_at": "When the state last changed.",
    "changed_by": "Who last changed the state.",
    "context": "What else the agent was given.",
    "cost": "Dollars. NULL: unknown.",
    "day": "The day, in the log's time zone.",
    "duration_ms": "How long the call took. NULL until sync tells.",
    "earlier_run_id": "The earlier turn that holds the source. NULL: this run does.",
    "end_offset": "Where the number ends in the answer, in code points.",
    "erased_at": "When the run's text was erased. NULL: it was not.",
    "error": "The agent's error.",
    "estimated": "n8n guessed the token counts.",
    "execution_id": "n8n's id for the execution.",
    "execution_mode": "How n8n ran it. Runs from the editor say manual or test.",
    "failed": "Whether the call failed. NULL: n8n hides it.",
    "failures": "How many of the calls failed.",
    "final_answer_excerpt": "The first 300 characters of the answer.",
    "first_seen": "When it first happened.",
    "incident_id": "The incident.",
    "incidents.run_id": "The latest run that it touched. NULL for a watch.",
    "incomplete_runs": "Runs whose usage or price is not fully known, so the true totals may differ.",
    "input": "What the agent was asked.",
    "input_tokens": "Tokens sent to the model, cached ones included. NULL: unknown.",
    "kind": "The check or watch that found it.",
    "last_seen": "When it last happened.",
    "logged_at": "When the run happened.",
    "metadata": "The posted fields that Flightlog has no column for, as JSON.",
    "model": "The model, under one name however it was spelled.",
    "month": "The first day of the month, in the log's time zone.",
    "nearest": "For an unsupported number, a source that nearly matches.",
    "node": "The name of the agent node.",
    "note": "What was noted when the state last changed.",
    "number": "The number as the answer spells it.",
    "observation": "What the tool returned, with secrets masked.",
    "origin": "post, or sync for a run that was read from n8n's executions.",
    "output": "The agent's answer.",
    "output_tokens": "Tokens that the model wrote, reasoning included. NULL: unknown.",
    "priced_by": "Where the cost is from: provider, own or listed.",
    "project": "The project: one client, or one n8n instance.",
    "provider": "Who served the model, where known.",
    "question_excerpt": "The first 300 characters of the question.",
    "reason": "Why it was refused, and the fix.",
    "reasoning_tokens": "The part of output_tokens that was reasoning.",
    "received_at": "When it reached Flightlog.",
    "reported_model": "The model's name as it was reported.",
    "run_id": "The run.",
    "run_log.model": "The configured model's name. model_usage has the model of each call.",
    "runs": "How many runs.",
    "session_id": "The conversation.",
    "severity": "flagged, review or unchecked.",
    "source": "question, system_message, context, result, input, answer, date or known_fact. NULL: none.",
    "start_offset": "Where the number starts in the answer, in code points from 0.",
    "state": "open, resolved or dismissed.",
    "step_index": "The tool call's place in its run, from 1.",
    "summary": "What is wrong, from the latest finding.",
    "supported": "Whether a source supports the number.",
    "system_message": "The agent's instructions.",
    "tokens": "input_tokens plus output_tokens. NULL: unknown.",
    "tool_input": "What the agent gave the tool, with secrets masked.",
    "tool_name": "The tool. At step 0: none, or unknown if steps were not reported.",
    "tools": "The tool of each call, in order. NULL: steps were not reported.",
    "total_cost": "Dollars for the model calls that are known. NULL: unknown.",
    "unknown_outcomes": "How many of the calls may have failed unseen.",
    "usage": "complete, partial (some calls are missing), estimated (n8n guessed) or unknown.",
    "way": "exact, reformatted, rounded, count or arithmetic.",
    "workflow_id": "n8n's id for the workflow.",
    "workflow_name": "The workflow's name at the time.",
    "working": "The arithmetic that gives the number."
    }$json$;
    view_name text;
    column_name text;
BEGIN
    FOR view_name, column_name IN
        SELECT c.relname, a.attname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'agent_audit_log'::regnamespace AND c.relkind = 'v' AND a.attnum > 0
    LOOP
        EXECUTE format('COMMENT ON COLUMN %I.%I IS %L', view_name, column_name, coalesce(
            meanings ->> (view_name || '.' || column_name), meanings ->> column_name, 'Internal.'));
    END LOOP;
END $$;

INSERT INTO migration VALUES (2);
