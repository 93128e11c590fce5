"""The one path that every run takes: mask, check, price, store."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from msgspec.structs import replace

from receiver.intake import matching
from receiver.masking import mask_run
from receiver.record.identity import conversation_key, duplicate_key, sync_key
from receiver.record.rows import assessment, new_run, priced_calls, text_of
from receiver.run import Run
from receiver.store import matches, runs
from receiver.store.batches import Batches
from receiver.store.database import Database, Session
from receiver.store.matches import Stored
from receiver.store.projects import Project
from receiver.store.runs import Receipt


def record(
    db: Database | Session, project: Project, run: Run, *, live: bool = True, batches: Batches | None = None
) -> Receipt:
    """Store a run once. History is not `live`: it alerts nobody. Raises runs.Stale if `project` is out of date."""
    run = mask_run(run)
    key = duplicate_key(project, run)
    rows = new_run(db, project, run, key, live)
    if receipt := batches.insert(project, rows) if batches else runs.insert(db, project, [rows])[0]:
        return receipt
    with db.transaction() if isinstance(db, Database) else nullcontext(db) as session:
        stored = matches.lock(session, project.id, [run.execution_id])[run.execution_id]
        if not any(key in each.keys for each in stored):
            free = [each for each in stored if each.run.origin == "sync" and not each.matched]
            for index in matching.pair([run], [each.run for each in free], _erased(free)):
                _join(session, project, free[index], run, key, live)
        (receipt,) = runs.insert(session, project, [rows], unmatched=True)
        assert receipt
        return receipt


def record_executions(
    session: Session, project: Project, executions: Mapping[str, Sequence[Run]], live: Mapping[str, bool]
) -> tuple[int, int]:
    """Take in the runs found in each execution. Returns how many were new, and how many had been posted."""
    recorded = completed = 0
    locked = matches.lock(session, project.id, list(executions))
    with runs.inserting(session, project) as insert:
        for execution_id, stored in locked.items():
            known = {key for each in stored for key in each.keys}
            found = [mask_run(run) for run in executions[execution_id] if sync_key(project, run) not in known]
            free = [each for each in stored if each.run.origin == "post" and not each.matched]
            pairs = matching.pair([each.run for each in free], found, _erased(free)) if free else {}
            for index, run in enumerate(found):
                key = sync_key(project, run)
                if index in pairs:
                    _join(session, project, free[pairs[index]], run, key, live[execution_id])
                else:
                    insert(new_run(session, project, run, key, live[execution_id]))
            recorded, completed = recorded + len(found) - len(pairs), completed + len(pairs)
    return recorded, completed


def _erased(stored: Sequence[Stored]) -> set[int]:
    return {id(each.run) for each in stored if each.erased}


def _join(session: Session, project: Project, first: Stored, second: Run, key: str, live: bool) -> None:
    """A stored run has arrived again, by the other way in."""
    matches.add(session, first.id, key)
    stored = runs.load(session, first.id)
    assert stored is not None
    post, found = (stored, second) if stored.origin == "post" else (second, stored)
    run = replace(matching.merged(post, found), **{name: getattr(stored, name) for name in runs.HEADER})
    if not first.erased:
        if run != stored:
            reassess(session, project, first.id, stored, run, live=live)
    elif (run.usage, run.model_calls) != (stored.usage, stored.model_calls):
        runs.recount(session, first.id, run.usage, priced_calls(first.id, run))


def reassess(session: Session, project: Project, run_id: str, stored: Run, run: Run, *, live: bool) -> None:
    """Check a stored, masked run again, now that more is known of it. Its earlier assessments stay on record."""
    conversation = conversation_key(project, run)
    rows = assessment(session, project, run_id, run, conversation, live)
    text = text_of(run_id, run, conversation)
    runs.reassess(session, run_id, rows if text == text_of(run_id, stored, conversation) else rows | text)
