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
            UPDATE incident SET state = 'open', changed_at = now(), changed_by = 'flightlog', note = 'It happened again.',
                -- Sync closes steps_missing after each run of such a workflow, and one alert for that is enough.
                announced = announced AND kind = 'steps_missing' AND changed_by IS NOT DISTINCT FROM 'flightlog'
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
CREATE FUNCTION verdict(_run uuid) RETURNS json LANGUAGE plpgsql STABLE AS $$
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

-- Posts share this lock. Whoever matches posts with an execution's runs holds it alone.
CREATE FUNCTION execution_lock(_project integer, _execution text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN hashtextextended(_execution, _project);

-- The outcome is stored or duplicate; stale if the project's keys or rules changed since they were read; or
-- synced for a new post that may be a run that sync has recorded, unless the document says that it is unmatched.
CREATE FUNCTION record_run(_document jsonb, OUT outcome text, OUT verdict json)
LANGUAGE plpgsql SET search_path = agent_audit_log
-- Plans are made once, perhaps while the tables are still small, and must hold as they grow.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    _run run := jsonb_populate_record(NULL::run, _document -> 'run');
    _known uuid;
    _listed_to bigint;
BEGIN
    SELECT (SELECT newest_id FROM n8n WHERE project_id = p.id) INTO _listed_to
    FROM project p WHERE id = _run.project_id AND revision = (_document -> 'revision')::integer;
    IF NOT FOUND THEN
        outcome := 'stale';
        RETURN;
    END IF;
    IF _run.origin = 'post' THEN
        IF current_setting('synchronous_commit') = 'off' THEN  -- our 2xx promises that the run is on disk
            SET LOCAL synchronous_commit = on;
        END IF;
        PERFORM pg_advisory_xact_lock_shared(execution_lock(_run.project_id, _run.execution_id));
        IF EXISTS (SELECT FROM run WHERE origin = 'sync' AND execution_id = _run.execution_id
                                     AND project_id = _run.project_id) THEN
            _known := coalesce((SELECT run_id FROM run_alias WHERE duplicate_key = _run.duplicate_key),
                               (SELECT id FROM run WHERE duplicate_key = _run.duplicate_key));
            IF _known IS NOT NULL OR NOT _document ? 'unmatched' THEN
                outcome := CASE WHEN _known IS NULL THEN 'synced' ELSE 'duplicate' END;
                verdict := verdict(_known);
                RETURN;
            END IF;
        END IF;
    END IF;
    _run.received_at := now();
    INSERT INTO run VALUES (_run.*) ON CONFLICT (duplicate_key) DO NOTHING;
    IF FOUND THEN
        outcome := 'stored';
        PERFORM add_assessment(_run, 1, _document);
        IF _listed_to IS NOT NULL AND _run.origin = 'post' AND _run.execution_id ~ '^[0-9]{1,18}$' THEN
            IF _run.execution_id::bigint <= _listed_to THEN  -- sync is past it, and may not have seen it
                INSERT INTO unread_execution (project_id, id) VALUES (_run.project_id, _run.execution_id::bigint)
                ON CONFLICT DO NOTHING;
            END IF;
        END IF;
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

-- Adds the next assessment of an erased run: new usage, and the verdict as it was.
CREATE FUNCTION recount_run(_id uuid, _usage text, _model_calls jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = agent_audit_log AS $$
DECLARE
    _last assessment;
BEGIN
    PERFORM FROM run WHERE id = _id FOR UPDATE;
    SELECT * INTO STRICT _last FROM assessment WHERE run_id = _id ORDER BY version DESC LIMIT 1;
    PERFORM reassess_run(_id, jsonb_build_object(
        'live', false, 'model_calls', _model_calls, 'assessment', to_jsonb(_last) || jsonb_build_object('usage', _usage),
        'findings', (
            SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'incident', i.key, 'own', f.own, 'kind', f.kind, 'severity', f.severity) ORDER BY f.id), '[]')
            FROM finding f JOIN incident i ON i.id = f.incident_id
            WHERE (f.run_id, f.version) = (_id, _last.version))));
END $$;

-- The turns of a conversation up to a time, newest first, until _turns are read or their text passes _size.
CREATE FUNCTION earlier_turns(_conversation uuid, _until timestamptz, _except uuid, _turns integer, _size integer)
RETURNS json LANGUAGE plpgsql STABLE SET search_path = agent_audit_log
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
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
