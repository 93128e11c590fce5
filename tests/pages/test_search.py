import itertools
from datetime import UTC, datetime, timedelta

import pytest

from receiver.jobs.seal import seal
from receiver.store import search, settings
from receiver.store.filters import Filters
from tests.bodies import a_run, step


@pytest.fixture
def found(get):
    def found(**filters):
        reply = get("/v1/runs", **filters)
        assert reply.status_code == 200, reply.text
        return [run["execution_id"] for run in reply.json["runs"]]

    return found


@pytest.mark.parametrize("stride", [1, 2000], ids=["by the index", "among the newest"])
def test_search_finds_words_in_any_language_and_case_and_takes_symbols_as_they_are(
    record, found, monkeypatch, stride
):
    monkeypatch.setattr(search, "STRIDE", stride)
    searches = {
        "東京の倉庫から発送しました": ["倉庫から", "東京", "発"],
        "Где мой ЗАКАЗ?": ["мой заказ", "ГДЕ"],
        "Η οδος είναι κλειστή": ["ΟΔΟΣ"],
        "HAUPTSTRASSE": ["hauptstraße"],
        "Un café crème": ["CAFE\u0301"],
        "أين طلبي": ["طلبي"],
        "100% wool": ["0% W", "%"],
        "snake_case": ["e_c", "_"],
        "C:\\temp": [":\\t", "\\"],
        "nul\0byte": ["l\0b"],
        "it's -- fine": ["'s --"],
    }
    for index, question in enumerate([*searches, "the newest: 100 wool, snakeXcase"]):
        record(a_run(execution_id=f"e{index}", question=question))
    for index, words in enumerate(searches.values()):
        for word in words:
            assert found(q=word) == [f"e{index}"], word


@pytest.mark.parametrize("stride", [1, 2000])
def test_search_finds_ids_errors_and_metadata(record, found, monkeypatch, stride):
    monkeypatch.setattr(search, "STRIDE", stride)
    run_id = record(a_run(execution_id="777", session_id="s-9", ticket='ZD "55"', error="Quota gone"))
    record(a_run(execution_id="7778", session_id="s-99"))
    for words in (run_id, run_id.upper(), "777", " s-9 ", 'zd "55"', "quota"):
        assert found(q=words) == ["777"], words


@pytest.mark.parametrize(("runs", "is_merged"), [(2, False), (3, True), (4, True)])
def test_sealing_merges_the_index_now_and_then(record, found, db, query, monkeypatch, runs, is_merged):
    monkeypatch.setattr("receiver.jobs.seal.MERGE_EVERY", 3)
    monkeypatch.setattr(search, "STRIDE", 1)
    for n in range(runs):
        record(a_run(execution_id=f"e{n}", question=f"parcel {n}"))
    seal(db)

    assert found(q="parcel 0") == ["e0"]
    (left,) = query("SELECT gin_clean_pending_list('content_search') AS pages")
    assert (left["pages"] == 0) == is_merged


def test_every_way_of_finding_agrees_with_reading_the_whole_log(record, new_key, db, query, monkeypatch):
    monkeypatch.setattr(search, "STRIDE", 3)
    other = new_key("ingest", "other")
    start = datetime(2026, 10, 30, tzinfo=UTC)
    with db.transaction() as session:
        settings.set_timezone(session, "America/Havana")  # midnight comes twice on 1 November
    for n in range(60):
        body = a_run(
            execution_id=f"e{n}",
            sent_at=(start + timedelta(minutes=30, hours=n * 7 % 30 * 4)).isoformat(),  # ties, out of order
            workflow_id=f"wf{n % 2}",
            question="common" + " rare" * (n % 19 == 0) + " early" * (n * 7 % 30 < 8),
            output="It came to 7,310." if n % 5 == 0 else "It has shipped.",
            intermediate_steps=[step("Seldom" if n % 7 == 0 else "Often")],
        )
        record(body, **({"key": other} if n % 3 == 0 else {}))
        if n == 54:
            seal(db)
    log = query("SELECT * FROM run_log ORDER BY logged_at DESC, run_id DESC")
    narrowings = [
        ({}, lambda run: True),
        ({"project": "other"}, lambda run: run["project"] == "other"),
        ({"workflow": "wf1"}, lambda run: run["workflow_id"] == "wf1"),
        ({"status": "flagged"}, lambda run: run["audit_status"] == "flagged"),
        (
            {"status": "flagged", "tool": "Often"},
            lambda run: (run["audit_status"], run["tools"]) == ("flagged", ["Often"]),
        ),
        (
            {"status": "clean", "tool": "Seldom"},
            lambda run: (run["audit_status"], run["tools"]) == ("clean", ["Seldom"]),
        ),
        (
            {"since": start + timedelta(1), "until": start + timedelta(3)},
            lambda run: 1 <= (run["logged_at"] - start).days < 3,
        ),
    ]
    with db.transaction() as session:
        for q, (filters, keeps) in itertools.product([None, "common", "rare", "early", "absent"], narrowings):
            expected = [run["run_id"] for run in log if keeps(run) and (q or "") in run["input"]]
            places, after = search.page(session, Filters(q=q, **filters), None, 11)
            while after:
                more, after = search.page(session, Filters(q=q, **filters), after, 11)
                places += more
            assert [place.id for place in places] == expected, (q, filters)


def test_days_are_cut_in_the_logs_zone_and_the_last_day_is_included(record, found, db):
    with db.transaction() as session:
        settings.set_timezone(session, "America/New_York")
    record(a_run(sent_at="2026-02-01T04:30:00Z"))
    assert found(since="2026-01-31", until="2026-01-31") == ["41"]
    assert found(since="2026-02-01") == []
    assert found(until="2026-01-31T23:00") == []
    assert found(since="2026-02-01T04:00:00Z") == ["41"]


def test_a_bad_filter_is_refused_with_its_name(get):
    for name, value in [("since", "3/1/26"), ("until", "9999-13-01"), ("status", "bad"), ("cursor", "1_x")]:
        for path in ("/v1/runs", "/v1/incidents", "/runs"):
            reply = get(path, **{name: value})
            assert reply.status_code == 422 and name in reply.text, (path, name)
    assert "1 to 500" in get("/v1/runs", limit="0").json["detail"]
