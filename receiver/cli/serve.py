"""flightlog serve"""

import warnings

import click

from receiver import settings

PATIENCE = 1.2  # seconds that a request waits for a connection, so that its 503 comes within two


@click.command()
def serve() -> None:
    """Bring the schema up to date, serve, and run the jobs."""
    from gevent import monkey

    # Before psycopg is imported: it chooses then how to wait. The workers patch the rest for themselves.
    monkey.patch_all(os=False, signal=False, subprocess=False)
    warnings.simplefilter("ignore", monkey.MonkeyPatchWarning)

    from receiver.checks.numbers.read.vocabulary import vocabulary
    from receiver.cli.opening import database
    from receiver.store import keys, projects, sign_ins
    from receiver.store import settings as stored
    from receiver.store.database import Database
    from receiver.web import server
    from receiver.web.app import create_app

    configured = settings.load()
    vocabulary()  # before the fork, so that the workers share it and no first post waits for it
    with database() as db:

        def ready() -> None:
            # Only now, so that a start that fails on a busy port has not used up the keys' one showing.
            with db.transaction() as session:
                stored.put(session, "url", configured.url)
                default = projects.get(session, projects.DEFAULT).id
                ingest = keys.provide(session, default, "n8n", "ingest", configured.api_key)
                admin = keys.provide(session, default, "admin", "admin", configured.admin_key)
                link = sign_ins.first_link(session)
            db.close()  # no connection may cross the fork
            click.echo(_welcome(configured, ingest, admin, link))

        app = create_app(Database(db.url, patience=PATIENCE), configured.url, configured.workflow_url)
        server.serve(app, configured.bind, ready)


def _welcome(configured: settings.Settings, ingest: str | None, admin: str | None, link: str | None) -> str:
    lines = [f"Flightlog is listening at {configured.url}", ""]
    if ingest or admin:
        lines.append("Save these now. They are stored hashed, and cannot be shown again.")
        lines += [f"  Ingest key, for n8n:  {ingest}"] if ingest else []
        lines += [f"  Admin key, for you:   {admin}"] if admin else []
        lines.append("")
    if link:
        lines += ["Open this to sign in. It works once; after that, sign in with the admin key."]
        lines += [f"  {configured.url}/sign-in/{link}", ""]
    lines += [
        "Next, in another terminal:",
        "  flightlog demo                     sample runs and their verdicts",
        "  flightlog workflow > agent.json    import this in n8n, and give it the ingest key",
    ]
    if configured.bind.startswith(("127.", "localhost:")):
        port = configured.bind.rpartition(":")[2]
        lines += [
            "",
            "n8n in Docker cannot reach this address. For that, set these in both terminals:",
            f"  export FLIGHTLOG_BIND=0.0.0.0:{port} FLIGHTLOG_WORKFLOW_URL=http://host.docker.internal:{port}",
        ]
    return "\n".join(lines)
