-- Recording a run is one call of record_run: one round trip and one transaction. PL/pgSQL keeps its
-- plans on the server, so this also holds behind a pooler that cannot carry prepared statements.
SET search_path = agent_audit_log;

-- Files a finding under its incident, which it opens if need be.
-- `live` is false for history, which announces nothing and reopens only what came back since it was resolved.
CREATE FUNCTION add_finding(
    _project integer, _run uuid, _version integer, _logged_at timestamptz, _workflow text, _finding jsonb, _live boolean
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    _key uuid := _finding ->> 'incident';
    _announces boolean := _live AND _finding ->> 'severity' <> 'review';
    _incident incident;
BEGIN
    SELECT * INTO _incident FROM incident WHERE key = _key;
    IF NOT FOUND THEN
        INSERT INTO incident (key, project_id, kind, announced) VALUES (_key, _project, _finding ->> 'kind', _announces)
        ON CONFLICT (key) DO NOTHING RETURNING * INTO _incident;
        IF NOT FOUND THEN  -- another receiver has just opened it
            PERFORM add_finding(_project, _run, _version, _logged_at, _workflow, _finding, _live);
            RETURN;
        END IF;
    ELSE
        IF _incident.state = 'resolved' AND (_live OR _logged_at > _incident.changed_at)
            AND NOT EXISTS (SELECT FROM finding WHERE run_id = _run AND incident_id = _incident.id)
        THEN
            UPDATE incident SET state = 'open', announced = false, changed_at = now(), changed_by = 'flightlog',
                note = 'It happened again.'
            WHERE id = _incident.id AND state = 'resolved';
        END IF;
        IF _announces THEN
            UPDATE incident SET announced = true WHERE id = _incident.id AND state = 'open' AND NOT announced;
            _announces := FOUND;
        END IF;
    END IF;
    INSERT INTO finding (incident_id, logged_at, run_id, version, own, announces, kind, severity, workflow_name, message)
    VALUES (_incident.id, _logged_at, _run, _version, _finding @> '{"own": true}', _announces, _finding ->> 'kind',
            _finding ->> 'severity', _workflow, _finding ->> 'message');
END $$;

-- Adds a version of a run's assessment. A document with no content keeps the content of the version before.
CREATE FUNCTION add_assessment(_run run, _version integer, _document jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    _content jsonb := _document -> 'content';
    _content_version integer := _version;
    _erased boolean;
    _finding jsonb;
BEGIN
    _erased := EXISTS (
        SELECT FROM erased_session
        WHERE project_id = _run.project_id AND erased_at >= _run.logged_at
          AND session_hash = sha256(convert_to(_content ->> 'session_id', 'UTF8')));
    IF _erased THEN
        PERFORM erase_runs(ARRAY[_run.id], 'request');
    ELSIF _version > 1 THEN
        _erased := EXISTS (SELECT FROM erasure WHERE run_id = _run.id);
    END IF;

    IF _content IS NULL THEN
        SELECT content_version INTO _content_version FROM assessment WHERE run_id = _run.id AND version = _version - 1;
    ELSIF NOT _erased THEN
        INSERT INTO content (run_id, version, logged_at, conversation, size, session_id, question, output, error,
                             system_message, context, metadata)
        SELECT _run.id, _version, _run.logged_at, conversation, size, session_id, question, output, error,
               system_message, context, metadata::json
        FROM jsonb_to_record(_content) c (conversation uuid, size integer, session_id text, question text, output text,
                                          error text, system_message text, context text, metadata text);
        INSERT INTO step (run_id, version, step_index, input, observation)
        SELECT _run.id, _version, step_index, step ->> 0, step ->> 1
        FROM jsonb_array_elements(_content -> 'steps') WITH ORDINALITY s (step, step_index);
    END IF;

    INSERT INTO assessment (run_id, version, content_version, status, usage, model, tools, failed, durations_ms,
                            audit_note, flight_log, numbers)
    SELECT _run.id, _version, _content_version, status, usage, model, tools, failed, durations_ms,
           CASE WHEN NOT _erased THEN audit_note END, CASE WHEN NOT _erased THEN flight_log END,
           CASE WHEN NOT _erased THEN numbers::json END
    FROM jsonb_to_record(_document -> 'assessment') a (
        status text, usage text, model text, tools text[], failed boolean[], durations_ms integer[],
        audit_note text, flight_log text, numbers text);

    IF _document -> 'model_calls' <> '[]' THEN
        INSERT INTO model_call
        SELECT * FROM jsonb_populate_recordset(
            jsonb_populate_record(NULL::model_call, jsonb_build_object('run_id', _run.id, 'version', _version)),
            _document -> 'model_calls');
    END IF;

    FOR _index IN 0 .. jsonb_array_length(_document -> 'findings') - 1 LOOP
        _finding := _document -> 'findings' -> _index;
        PERFORM add_finding(_run.project_id, _run.id, _version, _run.logged_at, _run.workflow_name,
                            CASE WHEN _erased THEN _finding - 'message' ELSE _finding END,
                            (_document -> 'live')::boolean AND NOT _erased);
    END LOOP;
    INSERT INTO unsealed VALUES (_run.id, _version);
END $$;

-- The current verdict on a run, as the reply to a post needs it.
CREATE FUNCTION verdict(_run uuid) RETURNS json LANGUAGE plpgsql STABLE SET search_path = agent_audit_log AS $$
BEGIN
    RETURN (
        SELECT json_build_object(
            'run_id', a.run_id, 'status', a.status, 'usage', a.usage, 'audit_note', a.audit_note,
            'flight_log', a.flight_log, 'numbers', coalesce(a.numbers, '[]'),
            'findings', (SELECT coalesce(json_agg(json_build_object(
                             'kind', kind, 'severity', severity, 'message', coalesce(message, '')) ORDER BY id), '[]')
                         FROM finding f WHERE (f.run_id, f.version) = (a.run_id, a.version)),
            'input_tokens', u.input_tokens, 'output_tokens', u.output_tokens, 'cost_usd', u.total_cost)
        FROM (SELECT * FROM assessment WHERE run_id = _run ORDER BY version DESC LIMIT 1) a
        JOIN assessment_cost u USING (run_id, version));
END $$;

-- The outcome is stored, duplicate, or stale if the project's keys or rules changed since they were read.
CREATE FUNCTION record_run(_document jsonb, OUT outcome text, OUT verdict json)
LANGUAGE plpgsql SET search_path = agent_audit_log SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    _run run := jsonb_populate_record(NULL::run, _document -> 'run');
BEGIN
    IF NOT EXISTS (SELECT FROM project WHERE id = _run.project_id AND revision = (_document -> 'revision')::integer) THEN
        outcome := 'stale';
        RETURN;
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN  -- our 2xx promises that the run is on disk
        SET LOCAL synchronous_commit = on;
    END IF;
    _run.received_at := now();
    INSERT INTO run VALUES (_run.*) ON CONFLICT (duplicate_key) DO NOTHING;
    IF FOUND THEN
        outcome := 'stored';
        PERFORM add_assessment(_run, 1, _document);
    ELSE
        outcome := 'duplicate';
        SELECT id INTO _run.id FROM run WHERE duplicate_key = _run.duplicate_key;
    END IF;
    verdict := verdict(_run.id);
END $$;

-- Adds the next assessment of a run, and closes each incident that this leaves without a finding.
CREATE FUNCTION reassess_run(_id uuid, _document jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = agent_audit_log AS $$
DECLARE
    _run run;
    _version integer;
BEGIN
    SELECT * INTO STRICT _run FROM run WHERE id = _id FOR UPDATE;  -- erase_runs takes the same lock
    SELECT max(version) INTO _version FROM assessment WHERE run_id = _id;
    PERFORM add_assessment(_run, _version + 1, _document);
    UPDATE incident i SET state = 'resolved', changed_at = now(), changed_by = 'flightlog',
        note = 'The execution in n8n showed that this was no fault.'
    WHERE id = ANY (ARRAY(SELECT incident_id FROM finding WHERE run_id = _id AND version = _version))
      AND state = 'open' AND NOT EXISTS (SELECT FROM current_finding f WHERE f.incident_id = i.id);
END $$;

-- The turns of a conversation up to a time, newest first, until _turns are read or their text passes _size.
CREATE FUNCTION earlier_turns(_conversation uuid, _until timestamptz, _except uuid, _turns integer, _size integer)
RETURNS json LANGUAGE plpgsql STABLE SET search_path = agent_audit_log SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_build_object(
            'run_id', run_id,
            'numbers', numbers,
            'run', json_build_object(
                'execution_id', '', 'logged_at', logged_at, 'question', question, 'output', output, 'error', error,
                'context', context,
                'tool_calls', CASE WHEN tools IS NOT NULL THEN (
                    SELECT coalesce(json_agg(json_build_object(
                        'tool', tools[step_index], 'input', input, 'observation', observation, 'failed', failed[step_index])
                        ORDER BY step_index), '[]')
                    FROM step s WHERE (s.run_id, s.version) = (turn.run_id, turn.version)) END)
        ) ORDER BY logged_at DESC, run_id DESC), '[]')
        FROM (
            SELECT *, sum(size) OVER (ORDER BY logged_at DESC, run_id DESC) - size AS size_before
            FROM (
                SELECT c.*, a.tools, a.failed, a.numbers
                FROM content c
                CROSS JOIN LATERAL (SELECT * FROM assessment WHERE run_id = c.run_id ORDER BY version DESC LIMIT 1) a
                WHERE c.conversation = _conversation AND c.logged_at <= _until AND c.run_id <> _except
                  AND a.content_version = c.version
                ORDER BY c.logged_at DESC LIMIT _turns) latest
        ) turn
        WHERE size_before < _size);
END $$;

INSERT INTO migration VALUES (3);
