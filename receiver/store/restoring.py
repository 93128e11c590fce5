"""The SQL around a backup's rows. A backup holds no schema: sql/ makes it, for the Postgres at hand."""

from receiver.store import migrations


def _each_table(statement: str) -> str:
    return f"""
        DO $$
        DECLARE name regclass;
        BEGIN
            FOR name IN SELECT oid FROM pg_class WHERE relnamespace = 'agent_audit_log'::regnamespace AND relkind = 'r'
            LOOP
                EXECUTE format('{statement}', name);
            END LOOP;
        END $$;
    """


def before_rows(versions: set[int]) -> bytes:
    """Opens the transaction, and makes the empty schema that a backup with these migrations came from."""
    clear = """
        BEGIN;
        SET LOCAL client_min_messages = warning;
        DO $$
        BEGIN
            IF to_regclass('agent_audit_log.run') IS NOT NULL THEN
                LOCK TABLE agent_audit_log.run;
                IF EXISTS (SELECT FROM agent_audit_log.run) THEN
                    RAISE 'This database already holds runs, and restore never overwrites a log. '
                        'Point FLIGHTLOG_DATABASE_URL or FLIGHTLOG_HOME at an empty one.';
                END IF;
            END IF;
        END $$;
        DROP SCHEMA IF EXISTS agent_audit_log CASCADE;
    """
    schema = [path.read_text() for version, path in migrations.files().items() if version in versions]
    empty = _each_table("ALTER TABLE %s DISABLE TRIGGER USER") + _each_table("TRUNCATE %s CASCADE")
    return "\n".join([clear, *schema, empty]).encode()


def after_rows() -> bytes:
    # A receiver that is running has copies of the keys that were here. A revision that it has not seen drops them.
    revise = "UPDATE agent_audit_log.project SET revision = (random() * 1e9)::integer;"
    finish = _each_table("ALTER TABLE %s ENABLE TRIGGER USER") + _each_table("ANALYZE %s")
    return f"{revise} {finish} RESET ALL; COMMIT;".encode()
