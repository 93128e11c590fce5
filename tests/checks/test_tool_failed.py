import json

import pytest

from tests.checks.runs import a_run, call, verdict_of

FAILURES = [
    {"isError": True, "content": [{"type": "text", "text": "No such repository"}]},
    {"content": [{"type": "text", "text": "Error: permission denied"}]},
    {"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Invalid params"}},
    {"ok": False},
    {"ok": False, "error": "channel_not_found"},
    {"success": False, "order": "A-1", "note": "locked"},
    [{"error": "denied"}],
    {"errors": [{"message": "Field is missing"}], "data": None},
    {"status": "error", "message": "Quota exceeded"},
    {"status": "failed"},
    {"statusCode": 401, "headers": {}, "body": "no"},
    {"code": 500, "message": "Something broke"},
    {"type": "about:blank", "title": "Not Found", "status": 404},
    {"message": "Bad credentials", "status": "401", "documentation_url": "https://example.com"},
    {"errorMessage": "Task timed out", "errorType": "Timeout"},
    {"object": "error", "status": 400, "code": "validation_error", "message": "body failed validation"},
    'There was an error: "Mailbox rejected the login"',
    "I don't know how to do that.",
    "Refund is not a valid tool, try another one.",
    "Error: request timed out",
    "TypeError: Cannot read properties of undefined",
    "Error 429: slow down",
    "HTTP 502 Bad Gateway",
    'HTTP 401 There was an error: "Authorization failed"',
    "404 Not Found",
    "Request failed with status code 403",
    "Failed to send the message",
    "connect ECONNREFUSED 127.0.0.1:5432",
    "Traceback (most recent call last):\n  File ...",
    "<html><head><title>502 Bad Gateway</title></head></html>",
    "Fehler: Zugriff verweigert",
    "Received tool input did not match expected schema",
    "The resource you are requesting could not be found",
    "timeout of 10000ms exceeded",
    'column "total" does not exist',
    '<?xml version="1.0"?><Error><Code>NoSuchKey</Code></Error>',
    {"detail": [{"loc": ["query", "id"], "msg": "Field required"}]},
    {"status": "REQUEST_DENIED", "results": []},
    {"estado": "error", "mensaje": "Sin permiso"},
    "Impossible de joindre le serveur",
    {"cod": "404", "message": "city not found"},
]
SUCCESSES = [
    {"error": None},
    {"errors": []},
    {"error": False, "data": {"id": 1}},
    {"error": "", "ok": True},
    {"isError": False, "content": [{"type": "text", "text": "Done"}]},
    {"errors": 3, "warnings": 1},
    {"statusCode": 200, "body": {"total": 404}},
    {"payment": "pay_1", "amount": 20, "status": "failed"},
    {"code": 404, "name": "Room", "floor": 4},
    {"data": {"user": {"name": "Ann"}}, "errors": [{"message": "avatar is unavailable"}]},
    [{"job": "a", "at": "noon", "error": "disk full"}, {"job": "b", "at": "one", "error": "disk full"}],
    {"title": "Error: card declined", "text": "This article explains the message."},
    "Error messages explained: what to do when you see Error: 403.",
    "If you see an error, restart the lamp.",
    "Failed payments are retried after a day.",
    "No results found.",
    "404",
    [],
]


def as_agent_3_wraps_it(result):
    return [{"response": result if isinstance(result, str) else json.dumps(result)}]


@pytest.mark.parametrize("wrap", [lambda result: result, as_agent_3_wraps_it])
@pytest.mark.parametrize("result", FAILURES, ids=str)
def test_a_failure_is_seen_even_where_n8n_calls_it_a_success(result, wrap):
    verdict = verdict_of(a_run("Sorry.", call("Stock", wrap(result), failed=False)))

    assert verdict.failed == [True]
    assert [(f.kind, f.severity, f.subject) for f in verdict.findings] == [
        ("tool_failed", "flagged", "Stock")
    ]


@pytest.mark.parametrize("wrap", [lambda result: result, as_agent_3_wraps_it])
@pytest.mark.parametrize("result", SUCCESSES, ids=str)
def test_a_result_that_only_mentions_errors_is_no_failure(result, wrap):
    verdict = verdict_of(a_run("Here you are.", wrap(result)))

    assert (verdict.failed, verdict.findings) == ([False], [])


@pytest.mark.parametrize(("known", "status"), [(None, "clean"), (False, "clean"), (True, "flagged")])
def test_an_empty_result_is_unknown_until_sync_tells(known, status):
    verdict = verdict_of(a_run("Nothing.", call("Stock", "", failed=known)))

    assert (verdict.failed, verdict.status) == ([known], status)


def test_a_tool_has_one_finding_that_gives_the_last_reason():
    run = a_run("Sorry.", call("Stock", {"error": "busy"}, "a"), call("Stock", {"error": "denied"}, "b"))

    assert [finding.message for finding in verdict_of(run).findings] == ["Stock failed 2 times: denied"]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        (["Error: busy", "fine"], "review"),
        (["fine", "Error: busy"], "flagged"),
        (["Error: busy", ""], "flagged"),
    ],
)
def test_only_a_later_success_lowers_a_failure_to_review(results, status):
    assert verdict_of(a_run("Here.", *results)).status == status
