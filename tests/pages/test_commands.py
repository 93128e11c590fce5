import csv
import io
import json
import re

from tests.bodies import a_run, step
from tests.harness import ADMIN_KEY
from tests.pages.reading import Page

MARKUP = "</textarea></title>\"'><script>alert(1)</script><img src=x onerror=alert(1)>"
HOSTILE = f"=1+1 {MARKUP} [red]x[/red] \x1b[2J\x1b]0;title\x07\x9b1m\r\u202e"


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout_bytes.decode("utf-8-sig"), newline="")))


def test_runs_lists_and_filters_and_show_takes_an_id_an_address_or_an_execution(record, flightlog):
    run_id = record(a_run(question="My refund?", output="It came to 7,310."))
    record(a_run(execution_id="42"))
    assert len(json.loads(flightlog("runs", "--json").stdout)) == 2
    assert "There are more" in flightlog("runs", "--limit", 1).stderr
    for options in (["my", "REFUND"], ["--status", "flagged", "--tool", "Order_Lookup"]):
        assert re.findall(r"[0-9a-f-]{36}", flightlog("runs", *options).stdout) == [run_id]
    for name in (run_id, f"http://flightlog.test/runs/{run_id}#n1", "41"):
        assert "✗ 7,310: Not found in any source" in flightlog("show", name).stdout


def test_a_command_that_cannot_answer_says_what_to_do(record, flightlog):
    first, second = record(a_run()), record(a_run(output="Another answer."))
    assert f"{first}\n  {second}" in flightlog("show", "41", check=False).stderr
    assert "`flightlog runs` lists them" in flightlog("show", "404", check=False).stderr
    assert "there is default" in flightlog("export", "--project", "typo", check=False).stderr
    assert "such as 2026-03-01" in flightlog("runs", "--since", "March", check=False).stderr


def test_csv_opens_rightly_in_a_spreadsheet(record, flightlog):
    answer = 'Größe "L",\n東京; ok'
    record(
        a_run(execution_id="0042", session_id="1234567890123456789", question="🙂" * 20_000, output=answer)
    )
    result = flightlog("export", "--format", "csv")
    (row,) = rows(result)
    assert result.stdout_bytes.startswith(b"\xef\xbb\xbf") and result.stdout_bytes.endswith(b"\r\n")
    assert (row["output"], row["total_cost"], row["utc_offset"]) == (answer, "", "0")
    assert (row["execution_id"], row["session_id"]) == ("'0042", "'1234567890123456789")
    assert len(row["input"].encode("utf-16-le")) // 2 < 32_767 and "cut short" in row["input"]


def test_no_cell_starts_a_formula(record, flightlog):
    formulas = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "\n=1", "＝1"]
    for index, formula in enumerate(formulas):
        record(a_run(execution_id=index, question=formula))
    assert [row["input"] for row in rows(flightlog("export"))] == [f"'{text}" for text in reversed(formulas)]


def test_hostile_text_in_every_field_stays_text_in_pages_csv_and_the_terminal(
    record, post, get, client, flightlog
):
    names = (
        "execution_id session_id workflow_id workflow_name execution_mode node question system_message model"
    )
    body = dict.fromkeys([*names.split(), "context", HOSTILE], HOSTILE) | {
        "instance_url": f"javascript:{HOSTILE}",
        "output": f"{HOSTILE} 7,310 and 925",
        "intermediate_steps": [step(HOSTILE, {HOSTILE: HOSTILE}, {HOSTILE: f"{MARKUP} 925"})],
        "model_calls": [{"model": HOSTILE, "provider": HOSTILE, "input_tokens": 1, "output_tokens": 1}],
        "findings": [{"kind": HOSTILE, "message": HOSTILE}],
    }
    ids = [record(body), record(body | {"error": HOSTILE})]
    post(MARKUP)
    client.post(
        "/v1/incidents/1/resolve", json={"note": HOSTILE}, headers={"Authorization": f"Bearer {ADMIN_KEY}"}
    )

    paths = ["/", "/runs", "/setup", "/incidents", "/incidents/1", *(f"/runs/{run_id}" for run_id in ids)]
    for reply in [
        *map(get, paths),
        get("/runs", q=HOSTILE, tool=HOSTILE),
        get("/incidents", state="resolved"),
    ]:
        page = Page(reply)
        assert "<script>alert(1)" in page.text
        assert [tag for tag, _ in page.elements if tag in ("script", "img")] == ["script", "img"]  # our own
        assert not page.values("onerror")
        assert all(link.startswith(("/", "#")) for link in page.values("href") + page.values("action"))

    commands = [["runs"], ["incidents", "--state=all"], *(["show", run_id] for run_id in ids)]
    for command in [*commands, *([*c, "--json"] for c in commands), ["export"], ["export", "--format=jsonl"]]:
        output = flightlog(*command).stdout
        assert "=1+1 </textarea>" in output and not re.search("[\x1b\x07\x9b\r\u202e]", output), command
    assert not any(cell.startswith("=") for row in rows(flightlog("export")) for cell in row.values())
    assert json.loads(flightlog("export", "--format=jsonl").stdout.split("\n")[0])["input"] == HOSTILE
