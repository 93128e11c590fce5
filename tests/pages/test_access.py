import re

import pytest

from receiver.store import keys, projects, sign_ins
from receiver.web.app import create_app
from tests.bodies import a_run, step
from tests.harness import ADMIN_KEY, INGEST_KEY
from tests.pages.reading import Page, sign_in

PUBLIC = {"/healthz", "/openapi.json", "/sign-in", "/sign-in/<token>", "/static/<path:filename>"}
SECRET = "marmalade"


@pytest.fixture
def routes(client, record, post, query):
    """Every route that is not public, aimed at a run and an incident of the project default."""
    run_id = record(
        a_run(
            workflow_name=SECRET,
            question=SECRET,
            output=f"{SECRET} costs 7,310.",
            model_calls=[{"model": SECRET, "input_tokens": 1, "output_tokens": 1}],
            intermediate_steps=[step(SECRET)],
        )
    )
    post({"question": SECRET})
    (incident,) = query("SELECT incident_id FROM incidents")
    values = {"run_id": run_id, "name": "output", "action": "resolve", **incident}
    urls = client.application.url_map
    return [
        (method, urls.bind("").build(rule.endpoint, {name: values[name] for name in rule.arguments}))
        for rule in urls.iter_rules()
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        if rule.rule not in PUBLIC
    ]


def test_every_route_keeps_out_no_key_an_ingest_key_and_another_projects_key(
    client, routes, new_key, record, query
):
    stranger = new_key("read", "other")
    record(a_run(), key=new_key("ingest", "other"))
    browser = client.application.test_client()
    csrf = sign_in(browser, stranger)
    assert len(routes) >= 18
    for method, path in sorted(routes, key=lambda route: route[1] == "/sign-out"):

        def send(key, suffix="", method=method, path=path):
            return client.open(path + suffix, method=method, headers={"Authorization": f"Bearer {key}"})

        nobody = client.open(path, method=method)
        assert nobody.status_code == 401 or nobody.location.startswith("/sign-in"), path
        assert send("unknown").status_code == 401, path
        if (method, path) != ("POST", "/v1/runs"):
            assert send(INGEST_KEY).status_code == 403, path
        if method == "GET":
            assert send(ADMIN_KEY).status_code == 200, path
        for suffix in ("", "?project=default", "?q=marma", "?tool=&workflow=wf1"):
            replies = send(stranger, suffix), browser.open(path + suffix, method=method, data={"csrf": csrf})
            for reply in replies:
                assert SECRET not in reply.text and "7,310" not in reply.text, path
                if re.search(r"/(runs|incidents)/.", path):
                    assert reply.status_code in (401, 403, 404), path
    assert query("SELECT state FROM incidents") == [{"state": "open"}]


def test_a_read_key_changes_nothing_in_its_own_project(client, routes, new_key, query):
    reader = new_key("read")
    csrf = sign_in(client, reader)
    for method, path in routes:
        if method == "POST" and path != "/sign-out":
            reply = client.post(path, data={"csrf": csrf}, headers={"Authorization": f"Bearer {reader}"})
            assert reply.status_code == 403, path
    assert "Resolve " not in Page(client.get("/incidents")).text
    assert query("SELECT state FROM incidents") == [{"state": "open"}]


def test_revoking_a_key_ends_its_sign_ins(client, new_key, flightlog):
    sign_in(client, new_key("read"))
    flightlog("keys", "revoke", "read key")
    assert client.get("/runs").location == "/sign-in?next=/runs"


def test_signing_out_ends_the_sign_in_and_not_just_the_cookie(client):
    csrf = sign_in(client, ADMIN_KEY)
    cookie = client.get_cookie("flightlog").value
    client.post("/sign-out", data={"csrf": csrf})
    client.set_cookie("flightlog", cookie)
    assert client.get("/runs").status_code == 303


def test_a_sign_in_works_on_another_receiver_until_it_expires(client, db, query):
    sign_in(client, ADMIN_KEY)
    other = create_app(db, "http://other.test").test_client()
    other.set_cookie("flightlog", client.get_cookie("flightlog").value)
    assert other.get("/runs").status_code == 200
    query("UPDATE sign_in SET expires_at = now()")
    assert other.get("/runs").status_code == 303


def test_a_wrong_key_is_told_why(client):
    assert "only posts runs" in Page(client.post("/sign-in", data={"key": INGEST_KEY}), 403).text
    assert "unknown or revoked" in Page(client.post("/sign-in", data={"key": "a\0b"}), 401).text
    assert client.post("/sign-in", data={"key": "x" * 100_000}).status_code == 413
    assert client.get_cookie("flightlog") is None


def test_only_the_first_start_gives_a_link_and_it_works_once(client, db):
    with db.transaction() as session:
        link = f"/sign-in/{sign_ins.first_link(session)}"
        assert sign_ins.first_link(session) is None
    client.head(link)
    assert client.get(link).status_code == 303
    assert client.get("/runs").status_code == 200
    assert client.get(link).status_code == 401


def test_a_link_is_no_cookie_and_a_replaced_key_takes_its_link_along(client, db):
    with db.transaction() as session:
        token = sign_ins.first_link(session)
    client.set_cookie("flightlog", token)
    assert client.get("/runs").status_code == 303
    with db.transaction() as session:
        keys.provide(session, projects.get(session, "default").id, "admin", "admin", "a-new-admin-key")
    assert client.get(f"/sign-in/{token}").status_code == 401


def test_signing_in_leads_back_only_to_our_own_pages(client):
    def lands(path):
        return client.post("/sign-in", query_string={"next": path}, data={"key": ADMIN_KEY}).location

    assert lands("/runs?q=refund") == "/runs?q=refund"
    for elsewhere in (
        "//evil.test",
        "/\\evil.test",
        "/\t/evil.test",
        "https://evil.test",
        "javascript:x",
        "/a\nb",
    ):
        assert lands(elsewhere) == "/"


def test_the_cookie_is_kept_from_scripts_and_is_secure_behind_an_https_proxy(client, db):
    def cookie(client, **headers):
        return client.post("/sign-in", data={"key": ADMIN_KEY}, headers=headers).headers["Set-Cookie"]

    plain = cookie(client)
    assert "HttpOnly" in plain and "SameSite=Lax" in plain and "Secure" not in plain
    assert "Secure" in cookie(client, **{"X-Forwarded-Proto": "https"})
    proxied = create_app(db, "https://log.example.com").test_client()
    assert "Secure" in cookie(proxied, Origin="https://log.example.com", Host="127.0.0.1:8480")


def test_a_form_needs_its_token_and_must_come_from_this_site(client, record, query):
    record(a_run(output="It came to 7,310."))
    csrf = sign_in(client, ADMIN_KEY)
    for token, headers in [
        ("", {}),
        ("é", {}),
        (csrf, {"Origin": "https://evil.test"}),
        (csrf, {"Origin": "null"}),
        (csrf, {"Sec-Fetch-Site": "same-site"}),
    ]:
        assert client.post("/incidents/1/resolve", data={"csrf": token}, headers=headers).status_code == 403
    assert query("SELECT state FROM incidents") == [{"state": "open"}]
    foreign = client.post("/sign-in", data={"key": ADMIN_KEY}, headers={"Sec-Fetch-Site": "cross-site"})
    assert foreign.status_code == 403


def test_pages_carry_a_strict_policy_and_a_post_of_a_run_runs_no_hook(client, get):
    for reply in (client.get("/sign-in"), get("/runs"), get("/incidents/9")):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert reply.headers["Cache-Control"] == "no-store"
    app = client.application
    assert not any(hooks.get(None) for hooks in (app.before_request_funcs, app.after_request_funcs))
