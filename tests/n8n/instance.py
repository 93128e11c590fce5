"""A real n8n on loopback, with an owner and an API key, and the things a builder does with it."""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import uuid

import httpx

from tests.harness import eventually
from tests.n8n import install

OFFLINE = {
    "N8N_DIAGNOSTICS_ENABLED": "false",
    "N8N_VERSION_NOTIFICATIONS_ENABLED": "false",
    "N8N_VERSION_NOTIFICATIONS_WHATS_NEW_ENABLED": "false",
    "N8N_TEMPLATES_ENABLED": "false",
    "N8N_COMMUNITY_PACKAGES_ENABLED": "false",
    "N8N_VERIFIED_PACKAGES_ENABLED": "false",
    "N8N_PERSONALIZATION_ENABLED": "false",
    "N8N_DYNAMIC_BANNERS_ENABLED": "false",
    "N8N_LICENSE_AUTO_RENEW_ENABLED": "false",
    "N8N_DISABLED_MODULES": "mcp-registry",
}


def _quiet_port():
    """A free port below those that the system hands out, any of which may be taken while n8n boots."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextlib.contextmanager
def running_n8n(home, model_url):
    command, port = install.n8n_command(), _quiet_port()
    url = f"http://127.0.0.1:{port}"
    env = {
        **OFFLINE,
        "PATH": install.PATH,
        "HOME": str(home),
        "N8N_LISTEN_ADDRESS": "127.0.0.1",
        "N8N_HOST": "127.0.0.1",
        "N8N_PORT": str(port),
        "N8N_RUNNERS_BROKER_PORT": str(_quiet_port()),
        "N8N_SECURE_COOKIE": "false",
        "GROQ_BASE_URL": model_url,  # Groq's credential has no field for it
    }
    log = home / "n8n.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "start"], cwd=home, env=env, stdout=output, stderr=output, start_new_session=True
        )

    def ready():
        assert process.poll() is None, log.read_text()
        return "Editor is now accessible" in log.read_text()

    try:
        eventually(ready, seconds=180)
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield N8n(url, client)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # its task runner too
        process.wait()


class N8n:
    def __init__(self, url, client):
        self.url, self.client = url, client
        self.credentials = {}  # by type: what a node gets unless it has its own
        owner = {"email": "owner@example.com", "firstName": "Test", "lastName": "Owner"}
        self.rest("POST", "/owner/setup", {**owner, "password": "A1" + secrets.token_hex(8)})
        key = {"label": "tests", "scopes": self.rest("GET", "/api-keys/scopes"), "expiresAt": None}
        self.api_key = self.rest("POST", "/api-keys", key)["rawApiKey"]

    def api(self, method, path, body=None, **params):
        """Call the public API."""
        headers = {"X-N8N-API-KEY": self.api_key}
        return _json(self.client.request(method, f"/api/v1{path}", json=body, params=params, headers=headers))

    def rest(self, method, path, body=None):
        """Call the editor's own API, as the owner."""
        return _json(self.client.request(method, f"/rest{path}", json=body)).get("data")

    def add_credential(self, kind, name, **data):
        """Returns what a node's `credentials` field takes."""
        made = self.rest("POST", "/credentials", {"type": kind, "name": name, "data": data})
        return {kind: {"id": made["id"], "name": name}}

    def add(self, workflow):
        """Import a workflow and set its `id`. Its nodes get the credentials that this n8n has for them."""
        for node in workflow["nodes"]:
            if (kind := workflow.credential_type(node)) in self.credentials:
                node.setdefault("credentials", {kind: self.credentials[kind]})
            if "Trigger" in node["type"]:
                node["webhookId"] = str(uuid.uuid4())
        fields = {field: workflow[field] for field in ("name", "nodes", "connections", "settings")}
        workflow.id = self.api("POST", "/workflows", fields)["id"]
        return workflow

    def publish(self, workflow):
        self.add(workflow)
        self.api("POST", f"/workflows/{workflow.id}/activate")
        self._await_status(workflow.id, "published")
        return workflow

    def _await_status(self, workflow_id, status):
        """n8n starts and stops a workflow's triggers after it has answered."""
        eventually(
            lambda: self.rest("GET", f"/workflows/{workflow_id}/publication-status")["status"] == status
        )

    def chat(self, workflow, question, session="chat-1"):
        """Send a message to a published workflow's chat, and return the HTTP response."""
        path = f"/webhook/{workflow.trigger['webhookId']}/chat"
        message = {"action": "sendMessage", "sessionId": session, "chatInput": question}
        return self.client.post(path, json=message)

    def execute(self, workflow):
        """Press Execute workflow, and return the execution once it has ended."""
        start = {"triggerToStartFrom": {"name": workflow.trigger["name"]}}
        started = self.rest("POST", f"/workflows/{workflow.id}/run", start)
        eventually(lambda: self.api("GET", f"/executions/{started['executionId']}")["stoppedAt"], seconds=60)
        return self.api("GET", f"/executions/{started['executionId']}", includeData=True)

    def executions(self, workflow=None):
        """The saved executions with their data, newest first, once none is running."""
        only = {"workflowId": workflow.id} if workflow else {}
        eventually(lambda: not self.api("GET", "/executions", status="running", **only)["data"])
        return self.api("GET", "/executions", includeData=True, limit=250, **only)["data"]

    def purge(self):
        """Delete every execution, as n8n does after 14 days."""
        while executions := self.executions():
            for execution in executions:
                self.api("DELETE", f"/executions/{execution['id']}")

    def table(self, name):
        """The path of a Data Table in the API, or None."""
        tables = self.api("GET", "/data-tables")["data"]
        return next((f"/data-tables/{table['id']}" for table in tables if table["name"] == name), None)

    def rows(self, name):
        table = self.table(name)
        return self.api("GET", f"{table}/rows", sortBy="id:asc", limit=250)["data"] if table else []

    def reset(self):
        """Leave nothing of one test for the next: no workflow, execution or Data Table."""
        self.purge()
        for workflow in self.api("GET", "/workflows", limit=250)["data"]:
            if workflow["active"]:
                self.api("POST", f"/workflows/{workflow['id']}/deactivate")
                self._await_status(workflow["id"], "not_published")
            self.api("DELETE", f"/workflows/{workflow['id']}")
        for table in self.api("GET", "/data-tables")["data"]:
            self.api("DELETE", f"/data-tables/{table['id']}")


def _json(response):
    assert response.is_success, f"{response.request.url.path}: {response.status_code} {response.text}"
    return json.loads(response.content or "{}")
