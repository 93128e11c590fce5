"""/openapi.json. The posted body is described from the schema that reads it."""

from functools import cache
from importlib.metadata import version
from typing import Any, get_args

import msgspec
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from receiver.intake import fields
from receiver.intake.schema import Many, RunSchema
from receiver.run import WORST_FIRST, Number, Origin, Severity, Usage
from receiver.store.filters import MEANINGS
from receiver.store.incidents import STATES
from receiver.web import api

Json = dict[str, Any]

TEXT, INTEGER, NUMBER, FLAG = ({"type": name} for name in ("string", "integer", "number", "boolean"))
TIME, UUID = ({"type": "string", "format": name} for name in ("date-time", "uuid"))
STATUS, SEVERITY, USAGE = (
    {"enum": list(names)} for names in (WORST_FIRST, get_args(Severity), get_args(Usage))
)
_POSTED: dict[type, Json] = {
    fields.Text: {"description": "Text. Any other JSON is kept as JSON text."},
    fields.Name: {"type": ["string", "number"]},
    fields.Count: {"type": "integer", "minimum": 0, "maximum": fields.MAX_COUNT},
    fields.Dollars: {"type": "number", "minimum": 0, "maximum": fields.MAX_COUNT},
    fields.Time: TIME,
}
_REFUSALS = {
    400: "The body could not be read.",
    401: "The key is missing, unknown or revoked.",
    403: "The key has the wrong role, or is for another project.",
    404: "The key sees nothing with that id.",
    413: "The body is too large.",
    422: "A field or parameter is wrong.",
    503: "Postgres is away. Try again after Retry-After seconds.",
}


@cache
def document() -> Json:
    plugin = MarshmallowPlugin()
    spec = APISpec("Flightlog", version("flightlog"), "3.1.0", [plugin], security=[{"key": []}])
    converter: Any = plugin.converter

    def describe(_converter: object, field: Any, **_: object) -> Json:
        if isinstance(field, Many):
            return _list(converter.resolve_nested_schema(field.schema))
        return _POSTED.get(type(field), {}) | dict(field.metadata)

    for kind in (*_POSTED, Many):
        converter.map_to_openapi_type(kind, None, None)
    converter.add_attribute_function(describe)
    spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    spec.components.schema("PostedRun", schema=RunSchema)
    for name, schema in _schemas().items():
        spec.components.schema(name, schema)
    for path, operations in _paths().items():
        spec.path(path, operations=operations)
    return spec.to_dict()


def _paths() -> dict[str, Json]:
    filters = [
        *(_query(name, meaning, STATUS if name == "status" else TEXT) for name, meaning in MEANINGS.items()),
        _query("limit", "At most this many.", INTEGER | {"minimum": 1, "maximum": api.MAX_LIMIT}),
        _query("cursor", "next_cursor of the page before.", TEXT),
    ]
    of_incidents = [
        _query("state", "Only this state.", {"enum": list(STATES)}),
        _query("kind", "Only this kind of finding.", TEXT),
    ]
    run_id = [{"name": "run_id", "in": "path", "required": True, "schema": UUID}]
    incident_id = [
        {"name": "incident_id", "in": "path", "required": True, "schema": INTEGER | {"minimum": 1}}
    ]
    record = _operation("Record a run.", "Verdict", [400, 413, 422], body="PostedRun")
    record["requestBody"]["required"] = True
    record["responses"] |= {"200": _reply("A duplicate.", "Verdict"), "201": _reply("Stored.", "Verdict")}
    health = {"200": _reply("A run could be stored now.", "Health"), "503": _refusal(503)}
    return {
        "/v1/runs": {"post": record, "get": _operation("List runs, newest first.", "Runs", [422], filters)},
        "/v1/runs/{run_id}": {"get": _operation("Read a run.", "Run", [404], run_id)},
        "/v1/incidents": {"get": _operation("List incidents.", "Incidents", [422], filters + of_incidents)},
        "/v1/incidents/{incident_id}": {
            "get": _operation("Read an incident.", "Incident", [404], incident_id)
        },
        "/v1/incidents/{incident_id}/resolve": {
            "post": _operation("Resolve an incident.", "Incident", [404, 413, 422], incident_id, "Resolution")
        },
        "/v1/incidents/{incident_id}/dismiss": {
            "post": _operation(
                "Dismiss a false alarm.", "Incident", [404, 413, 422], incident_id, "Dismissal"
            )
        },
        "/healthz": {"get": {"summary": "Check health.", "security": [], "responses": health}},
    }


def _schemas() -> dict[str, Json]:
    _, derived = msgspec.json.schema_components([Number, api.Resolution, api.Dismissal])
    tokens = {"input_tokens": INTEGER, "output_tokens": INTEGER}
    model_call = _object(
        {"estimated": FLAG},
        **dict.fromkeys(("model", "provider", "priced_by"), TEXT),
        **dict.fromkeys(("cached_tokens", "cache_write_tokens", "reasoning_tokens"), INTEGER),
        **tokens,
        cost=NUMBER,
    )
    run = _object(
        {
            "project": TEXT,
            "run_id": UUID,
            "logged_at": TIME,
            "received_at": TIME,
            "origin": {"enum": list(get_args(Origin))},
            "execution_id": TEXT,
            "audit_status": STATUS,
            "usage": USAGE,
            "findings": _list(
                _object({"kind": TEXT, "severity": SEVERITY, "incident_id": INTEGER}, message=TEXT)
            ),
            "model_calls": _list(model_call),
            "assessments": _list(_object({"assessed_at": TIME, "audit_status": STATUS}, audit_note=TEXT)),
        },
        **dict.fromkeys(
            ("execution_mode", "session_id", "workflow_id", "workflow_name", "instance_url"), TEXT
        ),
        **dict.fromkeys(
            ("node", "audit_note", "input", "output", "error", "system_message", "context"), TEXT
        ),
        **dict.fromkeys(("node_run", "node_output", "item_index", "tokens"), INTEGER),
        **tokens,
        metadata={"type": "object"},
        tools=_list(TEXT),
        actions=_list(_object({"tool": TEXT}, input=TEXT, observation=TEXT, failed=FLAG)),
        durations_ms=_list(_or_null(INTEGER)),
        numbers=_list(_named("Number")),
        model=TEXT,
        total_cost=NUMBER,
        advice=TEXT,
        erased_at=TIME,
    )
    incident = _object(
        {
            **dict.fromkeys(("project", "kind", "summary"), TEXT),
            "incident_id": INTEGER,
            "state": {"enum": list(STATES)},
            "severity": SEVERITY,
            "first_seen": TIME,
            "last_seen": TIME,
            "runs": INTEGER,
        },
        **dict.fromkeys(("workflow_name", "execution_id", "session_id", "changed_by", "note"), TEXT),
        run_id=UUID,
        changed_at=TIME,
    )
    verdict = _object(
        {
            **dict.fromkeys(("audit_note", "flight_log", "url"), TEXT),
            "run_id": UUID,
            "duplicate": FLAG,
            "status": STATUS,
            "usage": USAGE,
            "unsupported_numbers": _list(_object({"text": TEXT, "start": INTEGER, "end": INTEGER})),
            "findings": _list(_object({"kind": TEXT, "severity": SEVERITY, "message": TEXT})),
        },
        **tokens,
        cost_usd=NUMBER,
    )
    return derived | {
        "Run": run,
        "Runs": _object({"runs": _list(_named("Run"))}, next_cursor=TEXT),
        "Incident": incident,
        "Incidents": _object({"incidents": _list(_named("Incident"))}, next_cursor=TEXT),
        "Verdict": verdict,
        "Health": _object({"status": TEXT}),
        "Problem": _object({"type": TEXT, "title": TEXT, "status": INTEGER, "detail": TEXT}),
    }


def _operation(
    summary: str,
    reply: str,
    refusals: list[int],
    parameters: list[Json] | None = None,
    body: str | None = None,
) -> Json:
    responses = {str(status): _refusal(status) for status in sorted([401, 403, 503, *refusals])}
    sent = {"requestBody": {"content": {"application/json": {"schema": _named(body)}}}} if body else {}
    responses = {"200": _reply("Done.", reply)} | responses
    return {"summary": summary, "parameters": parameters or [], **sent, "responses": responses}


def _reply(description: str, schema: str, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": _named(schema)}}}


def _refusal(status: int) -> Json:
    return _reply(_REFUSALS[status], "Problem", "application/problem+json")


def _query(name: str, description: str, schema: Json) -> Json:
    return {"name": name, "in": "query", "description": description, "schema": schema}


def _object(certain: Json, **nullable: Json) -> Json:
    """Every member is always there. Those given by keyword may be null."""
    properties = certain | {name: _or_null(schema) for name, schema in nullable.items()}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}
