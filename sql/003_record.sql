-- Recording is one call of record_runs: one round trip and one transaction, for all the runs that arrived together.
-- They come as JSON with a list of rows for each table, as a statement costs more to start than a row does to insert.
-- PL/pgSQL keeps its plans on the server, so this also holds behind a pooler that cannot carry prepared statements.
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

-- Adds one version of the assessment of each of _runs. With no content among _rows, it keeps that of the version before.
CREATE FUNCTION add_assessments(_project integer, _runs uuid[], _version integer, _rows jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    _content_version integer := _version;
    _erased uuid[] := '{}';
    _finding jsonb;
    _run uuid;
BEGIN
    IF EXISTS (SELECT FROM erased_session WHERE project_id = _project) THEN
        _erased := ARRAY(
            SELECT run_id FROM jsonb_to_recordset(_rows -> 'content') c (run_id uuid, logged_at timestamptz, session_id text)
            WHERE run_id = ANY (_runs) AND logged_at <= (
                SELECT erased_at FROM erased_session
                WHERE project_id = _project AND session_hash = sha256(convert_to(session_id, 'UTF8'))));
        IF _erased <> '{}' THEN
            PERFORM erase_runs(_erased, 'request');
        END IF;
    END IF;
    IF _version > 1 THEN
        _erased := ARRAY(SELECT run_id FROM erasure WHERE run_id = ANY (_runs));
    END IF;

    IF _rows ? 'content' THEN
        INSERT INTO content (run_id, version, logged_at, conversation, size, session_id, question, output, error,
                             system_message, context, metadata)
        SELECT run_id, _version, logged_at, conversation, size, session_id, question, output, error,
               system_message, context, metadata::json
        FROM jsonb_to_recordset(_rows -> 'content') c (
            run_id uuid, logged_at timestamptz, conversation uuid, size integer, session_id text, question text,
            output text, error text, system_message text, context text, metadata text)
        WHERE run_id = ANY (_runs) AND run_id <> ALL (_erased);
        INSERT INTO step (run_id, version, step_index, input, observation)
        SELECT run_id, _version, step_index, input, observation
        FROM jsonb_populate_recordset(NULL::step, _rows -> 'step')
        WHERE run_id = ANY (_runs) AND run_id <> ALL (_erased);
    ELSE
        SELECT content_version INTO STRICT _content_version FROM assessment
        WHERE run_id = ANY (_runs) AND version = _version - 1;
    END IF;

    INSERT INTO assessment (run_id, version, content_version, status, usage, model, tools, failed, durations_ms,
                            audit_note, flight_log, numbers)
    SELECT run_id, _version, _content_version, status, usage, model, tools, failed, durations_ms,
           CASE WHEN run_id <> ALL (_erased) THEN audit_note END, CASE WHEN run_id <> ALL (_erased) THEN flight_log END,
           CASE WHEN run_id <> ALL (_erased) THEN numbers::json END
    FROM jsonb_to_recordset(_rows -> 'assessment') a (
        run_id uuid, status text, usage text, model text, tools text[], failed boolean[], durations_ms integer[],
        audit_note text, flight_log text, numbers text)
    WHERE run_id = ANY (_runs);

    INSERT INTO model_call
    SELECT run_id, _version, call_index, _project, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
           reasoning_tokens, estimated, model, reported_model, provider, reported_cost, listed_cost
    FROM jsonb_populate_recordset(NULL::model_call, _rows -> 'model_call') WHERE run_id = ANY (_runs);

    FOR _index IN 0 .. jsonb_array_length(_rows -> 'finding') - 1 LOOP
        _finding := _rows #> ARRAY['finding', _index::text];
        _run := _finding ->> 'run_id';
        CONTINUE WHEN _run <> ALL (_runs);
        PERFORM add_finding(_project, _run, _version, (_finding ->> 'logged_at')::timestamptz, _finding ->> 'workflow_name',
                            CASE WHEN _run = ANY (_erased) THEN _finding - 'message' ELSE _finding END,
                            (_finding -> 'live')::boolean AND _run <> ALL (_erased));
    END LOOP;
    INSERT INTO unsealed SELECT unnest(_runs), _version;
END $$;

-- Posts share this lock. Whoever matches posts with an execution's runs holds it alone. Take several in order.
CREATE FUNCTION execution_lock(_project integer, _execution text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN hashtextextended(_execution, _project);

-- Returns each run's current verdict, in order, or null for a new post that may be a run that sync has recorded,
-- unless it comes alone and _unmatched. Returns NULL if the project's keys or rules have changed since _revision.
CREATE FUNCTION record_runs(_project integer, _revision integer, _rows jsonb, _unmatched boolean) RETURNS json
LANGUAGE plpgsql SET search_path = agent_audit_log
-- Plans are made once, perhaps while the tables are still small, and must hold as they grow.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    _runs run[];
    _listed_to bigint;
    _stored uuid[];
    _known uuid[];
BEGIN
    SELECT (SELECT newest_id FROM n8n WHERE project_id = p.id), ARRAY(SELECT r FROM jsonb_populate_recordset(NULL::run, _rows -> 'run') r)
    INTO _listed_to, _runs FROM project p WHERE id = _project AND revision = _revision;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    IF _runs[1].origin = 'post' THEN
        IF current_setting('synchronous_commit') = 'off' THEN  -- our 2xx promises that the run is on disk
            SET LOCAL synchronous_commit = on;
        END IF;
        PERFORM pg_advisory_xact_lock_shared(lock) FROM unnest(_runs) r, execution_lock(_project, execution_id) lock ORDER BY lock;
    END IF;
    IF _unmatched THEN  -- but for this very post, which may have been matched before
        _unmatched := NOT EXISTS (SELECT FROM run_alias WHERE duplicate_key = _runs[1].duplicate_key);
    END IF;
    WITH stored AS (
        INSERT INTO run
        SELECT id, duplicate_key, logged_at, now(), _project, node_run, node_output, item_index, origin, execution_id,
               execution_mode, workflow_id, workflow_name, instance_url, node
        FROM unnest(_runs) r
        WHERE origin = 'sync' OR _unmatched OR NOT EXISTS (
            SELECT FROM run WHERE origin = 'sync' AND execution_id = r.execution_id AND project_id = _project OFFSET 0)
        ORDER BY duplicate_key  -- so that two batches never wait for each other
        ON CONFLICT (duplicate_key) DO NOTHING RETURNING id)
    SELECT coalesce(array_agg(id), '{}') INTO _stored FROM stored;
    PERFORM add_assessments(_project, _stored, 1, _rows);
    IF _listed_to IS NOT NULL THEN  -- sync may be past an execution without having seen it
        INSERT INTO unread_execution (project_id, id)
        SELECT _project, execution_id::bigint FROM unnest(_runs)
        WHERE id = ANY (_stored) AND origin = 'post'
          AND CASE WHEN execution_id ~ '^[0-9]{1,18}$' THEN execution_id::bigint <= _listed_to END
        ORDER BY 2 ON CONFLICT DO NOTHING;
    END IF;
    FOR _index IN 1 .. cardinality(_runs) LOOP
        _known[_index] := _runs[_index].id;
        IF _known[_index] <> ALL (_stored) THEN
            _known[_index] := coalesce((SELECT run_id FROM run_alias WHERE duplicate_key = _runs[_index].duplicate_key),
                                       (SELECT id FROM run WHERE duplicate_key = _runs[_index].duplicate_key));
        END IF;
    END LOOP;
    RETURN array_to_json(ARRAY(
        SELECT (
            SELECT json_build_object(
                'run_id', a.run_id, 'duplicate', known.id <> _runs[place].id, 'status', a.status, 'usage', a.usage,
                'audit_note', a.audit_note, 'flight_log', a.flight_log,
                'numbers', coalesce(CASE WHEN a.status = 'flagged' THEN a.numbers END, '[]'),
                'findings', array_to_json(ARRAY(
                    SELECT json_build_object('kind', kind, 'severity', severity, 'message', coalesce(message, ''))
                    FROM finding f WHERE a.status <> 'clean' AND (f.run_id, f.version) = (a.run_id, a.version) ORDER BY id)),
                'input_tokens', u.input_tokens, 'output_tokens', u.output_tokens, 'cost_usd', u.total_cost)
            FROM (SELECT * FROM assessment WHERE run_id = known.id ORDER BY version DESC LIMIT 1) a
            JOIN assessment_cost u USING (run_id, version))
        FROM unnest(_known) WITH ORDINALITY known (id, place)));
END $$;

-- Adds the next assessment of a run, and closes each incident that this leaves without a finding.
CREATE FUNCTION reassess_run(_id uuid, _rows jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = agent_audit_log AS $$
DECLARE
    _project integer;
    _version integer;
BEGIN
    SELECT project_id INTO STRICT _project FROM run WHERE id = _id FOR UPDATE;  -- erase_runs takes the same lock
    SELECT max(version) INTO _version FROM assessment WHERE run_id = _id;
    PERFORM add_assessments(_project, ARRAY[_id], _version + 1, _rows);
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
        'model_call', _model_calls,
        'assessment', jsonb_build_array(to_jsonb(_last) || jsonb_build_object('usage', _usage)),
        'finding', (
            SELECT coalesce(jsonb_agg(to_jsonb(f) || jsonb_build_object('incident', i.key, 'live', false) ORDER BY f.id), '[]')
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
