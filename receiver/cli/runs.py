"""flightlog runs, flightlog show"""

import textwrap
from collections.abc import Iterator
from itertools import islice
from uuid import UUID

import click

from receiver import wording
from receiver.cli.filtering import chosen, filter_options, limit_option
from receiver.cli.opening import any_project, database, transaction
from receiver.cli.output import json_option, plain, print_json, print_table
from receiver.jsontext import storable
from receiver.run import Problem
from receiver.store import run_log, search
from receiver.store.database import Row, Session

SHOWN = 2000  # characters of one tool input or result


@click.command()
@click.argument("words", nargs=-1)
@filter_options
@limit_option
@json_option
def runs(words: tuple[str, ...], limit: int, as_json: bool, **given: str | None) -> None:
    """List runs, newest first. WORDS are searched for, as with --search."""
    with database() as db:
        with db.transaction() as session:
            filters = chosen(session, given | {"q": " ".join([given["q"] or "", *words])})
            if not as_json:
                places, more = search.page(session, filters, None, limit)
                print_table(
                    map(_line, run_log.lines(session, [place.id for place in places])), empty="No runs."
                )
                if more:
                    click.echo("There are more: raise --limit, or add a filter.", err=True)
                return
        print_json(list(islice(run_log.stream(db, filters, min(limit, 1000)), limit)))


@click.command()
@click.argument("run")
@any_project
@json_option
def show(run: str, project: str | None, as_json: bool) -> None:
    """Show one run whole. RUN is its id, the address of its page, or n8n's execution id."""
    with transaction() as session:
        found = _find(session, storable(run).strip(), chosen(session, {"project": project}).project)
    if as_json:
        print_json(found)
        return
    for heading, text in _sections(found):
        if text:
            click.secho(_one_line(heading, 200), bold=True)
            click.echo(textwrap.indent(plain(text), "  ") + "\n")


def _find(session: Session, name: str, project: str | None) -> Row:
    try:
        found = run_log.get(session, UUID(name.rpartition("/")[2].partition("#")[0]), project)
    except ValueError:
        found = None
    if found:
        return found
    ids = run_log.of_execution(session, name, project)
    if not ids:
        raise Problem(f"There is no run or execution {plain(name)}. `flightlog runs` lists them.")
    if len(ids) > 1:
        raise Problem("\n  ".join([f"Execution {plain(name)} has several runs. Choose one:", *map(str, ids)]))
    return run_log.whole(session, ids)[0]


def _one_line(text: str | None, length: int) -> str:
    return plain(text and wording.shorten(" ".join(text[: 4 * length].split()), length))


def _line(run: Row) -> Row:
    return {
        "time": f"{run['logged_at']:%Y-%m-%d %H:%M}",
        "status": run["audit_status"],
        "project": run["project"],
        "workflow": _one_line(run["workflow_name"] or run["workflow_id"], 30),
        "question": "(erased)" if run["erased_at"] else _one_line(run["input"], 50),
        "answer": _one_line(run["output"] or run["error"], 60),
        "run": run["run_id"],
    }


def _sections(run: Row) -> Iterator[tuple[str, str | None]]:
    facts = {
        "Status": f"{run['audit_status']}. {run['audit_note'] or ''}",
        "Time": f"{run['logged_at']:%Y-%m-%d %H:%M:%S %Z}",
        "Project": run["project"],
        "Workflow": run["workflow_name"] or run["workflow_id"],
        "Execution": run["execution_id"],
        "Mode": run["execution_mode"],
        "Session": run["session_id"],
        "Cost": f"{wording.cost(run)}. {run['advice'] or ''}",
        "Erased": run["erased_at"] and plain(run["erased_at"]),
    }
    if len(run["assessments"]) > 1:
        facts["Rechecked"] = f"the first verdict was {run['assessments'][0]['audit_status']}"
    yield f"Run {run['run_id']}", "\n".join(f"{k:<10}{_one_line(v, 400)}" for k, v in facts.items() if v)
    yield "Question", run["input"]
    yield "Answer", run["output"]
    yield "Error", run["error"]
    yield "Numbers", "\n".join(_numbers(run))
    findings = (
        f"{found['severity']}: {found['kind']} (incident {found['incident_id']}). {found['message'] or ''}"
        for found in run["findings"]
    )
    yield "Findings", "\n".join(findings)
    if not run["actions"]:
        yield "Steps", "Not reported." if run["actions"] is None else "No tool was called."
    for index, step in enumerate(run["actions"] or (), 1):
        outcome = {True: " (failed)", None: " (outcome unknown)", False: ""}[step["failed"]]
        texts = (
            f"{label:<8}{_cut(step[part])}" for label, part in [("input", "input"), ("result", "observation")]
        )
        yield f"Step {index}: {_one_line(step['tool'], 100)}{outcome}", "\n".join(texts)
    calls = (
        f"{call['model'] or 'unknown model'}: {plain(call['input_tokens'])} tokens in, "
        f"{plain(call['output_tokens'])} out, {wording.dollars(call['cost'])}"
        for call in run["model_calls"]
    )
    yield "Model calls", "\n".join(calls)
    yield "Metadata", run["metadata"] and _cut(bytes(run["metadata"]).decode())


def _numbers(run: Row) -> Iterator[str]:
    for number in run["numbers"] or ():
        source = wording.provenance(number, None if number.earlier_run else run["tools"])
        detail = number.working or number.near
        yield f"{'✓' if number.source else '✗'} {number.text}: {source}{f' ({detail})' if detail else ''}"


def _cut(text: str | None) -> str:
    if text is None:
        return "(erased)"
    rest = len(text) - SHOWN
    return text if rest <= 0 else f"{text[:SHOWN]}… ({rest:,} more characters with --json)"
