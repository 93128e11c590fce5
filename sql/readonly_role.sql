-- A login for Grafana, Metabase or n8n's Postgres node, named after the database: DATABASE_reader.
-- It reads the views and no table, so it sees no key, channel or other secret.
-- `flightlog sql --url` runs this file and gives the role its password.
DO $$
DECLARE
    reader name := current_database() || '_reader';
    view_name name;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
        EXECUTE format('CREATE ROLE %I LOGIN', reader);
        EXECUTE format('ALTER ROLE %I SET search_path = agent_audit_log', reader);
        EXECUTE format('ALTER ROLE %I SET default_transaction_read_only = on', reader);
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA agent_audit_log TO %I', reader);
    FOR view_name IN SELECT viewname FROM pg_views WHERE schemaname = 'agent_audit_log' LOOP
        EXECUTE format('GRANT SELECT ON agent_audit_log.%I TO %I', view_name, reader);
    END LOOP;
END $$;
