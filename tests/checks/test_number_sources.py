import base64
import json
import random

import pytest

from receiver.checks import check
from receiver.run import Rules
from tests.checks.runs import a_run, call, kinds, unsupported, verdict_of


def only_number(*runs, rules=None):
    (number,) = verdict_of(*runs, rules=rules).numbers
    return number


def number(text, *runs):
    return next(each for each in verdict_of(*runs).numbers if each.text == text)


@pytest.mark.parametrize("source", ["question", "system_message", "context"])
def test_a_number_names_its_source_and_its_place_there(source):
    found = only_number(a_run("It is 4,520.", **{source: '{"limit": 4520}'}))

    assert (found.source, found.way, found.step) == (source, "reformatted", None)
    assert (found.source_start, found.source_end) == (10, 14)


def test_a_result_is_named_by_its_step():
    found = only_number(a_run("It is 75.", {"a": 1}, {"b": 75}))

    assert (found.source, found.step, found.way) == ("result", 2, "exact")


def test_a_place_counts_in_the_stored_text_whatever_its_escapes():
    stored = json.dumps([{"response": json.dumps({"note": "Größe:\n€ １８，４５０ ok"})}])
    found = only_number(a_run("It is 18450.", stored))

    assert stored[found.source_start : found.source_end] == r"\\uff11\\uff18\\uff0c\\uff14\\uff15\\uff10"


def test_a_span_counts_code_points_in_an_output_parsers_json():
    answer = json.dumps({"text": "🙂 Total:\n318"})
    found = only_number(a_run(answer))

    assert answer[found.start : found.end] == found.text == "318"


def test_a_rounded_number_shows_what_it_rounds():
    found = only_number(a_run("About $48.8k.", {"mrr": 48763.22}))

    assert (found.way, found.working, found.source_start) == ("rounded", "48.8k ≈ 48763.22", 8)


def test_a_count_says_what_it_counts():
    found = only_number(a_run("You have 3 tickets.", {"tickets": ["a", "b", "c"]}))

    assert (found.way, found.working) == ("count", "3 = the number of items in tickets")


def test_arithmetic_shows_its_working():
    run = a_run("3 lamps at $19.99 come to $59.97.", {"qty": 3, "price": 19.99})
    found = number("59.97", run)

    assert (found.source, found.way, found.working) == ("answer", "arithmetic", "59.97 = 3 × 19.99")


def test_the_runs_own_date_is_a_source():
    assert only_number(a_run("Today is March 4.")).source == "date"


def test_a_known_fact_is_a_source_in_any_spelling():
    rules = Rules(known_facts=("+44 20 7946 0958",))

    assert only_number(a_run("Call 020 7946 0958."), rules=rules).source == "known_fact"


def test_a_near_miss_is_named_in_the_finding_but_not_in_the_chat():
    verdict = verdict_of(a_run("It is 4,250.", call("Order_Lookup", {"total": 4520})))

    assert verdict.findings[0].message == "Not found in any source: 4,250 (Order_Lookup returned 4,520)."
    assert verdict.audit_note == "Not found in any source: 4,250."


def test_a_wrong_total_is_set_beside_the_right_one():
    run = a_run("The lamp is $142 and the shade $192, so the total is $329.", {"lamp": 142, "shade": 192})

    assert verdict_of(run).findings[0].message == "Not found in any source: 329 (142 + 192 is 334)."


def test_a_part_of_another_number_supports_nothing():
    assert unsupported(a_run("You get 100 points.", {"order": 1002})) == ["100"]


def test_everyday_words_are_not_numbers():
    assert verdict_of(a_run("First, one more thing: both are fine.")).numbers == []


@pytest.mark.parametrize("times_encoded", [1, 2])
def test_an_inner_agents_token_counts_support_nothing(times_encoded):
    step = {"action": {"messageLog": [{"usage": {"cached_tokens": 64}}]}, "observation": "96"}
    result = json.dumps([{"output": "Done.", "intermediateSteps": [step]}])
    result = result if times_encoded == 1 else json.dumps([{"response": result}])

    assert unsupported(a_run("It is 96, for 64 people.", result)) == ["64"]


def test_the_digits_of_an_image_support_nothing():
    image = base64.b64encode(random.Random(1).randbytes(30_000)).decode()

    assert unsupported(a_run("It is 4821.", {"image": f"{image[:999]}+4821/{image[999:]}"})) == ["4821"]


@pytest.mark.parametrize("huge", ['{"n": 1e131071}', '{"n": ' + "7" * 5000 + "}", "[" * 5000, '{"n": NaN}'])
def test_an_outsize_result_supports_nothing(huge):
    assert unsupported(a_run("The total is $77.", huge)) == ["77"]


def test_a_result_too_large_to_read_whole_is_still_searched():
    rows = [{"id": f"row-{n}", "note": "nothing of interest here"} for n in range(9000)]

    assert unsupported(a_run("It is $1,234.50, not $88.20.", [*rows, {"price": 1234.5}])) == ["88.20"]


def test_no_pair_among_many_numbers_excuses_a_wrong_total():
    pick = random.Random(7)
    prices = pick.sample(range(100, 2000), 500)
    wrong = [value for value in pick.sample(range(300, 2000), 150) if value not in prices]
    rows = [{"name": "lamp", "price": price} for price in prices]

    assert all(unsupported(a_run(f"The total is ${value}.", rows)) for value in wrong[:25])


def test_an_invented_number_stays_unsupported_when_it_is_repeated():
    assert unsupported(a_run("It is 7,310."), a_run("As I said, 7,310.")) == ["7,310"]


def test_a_correct_sum_stays_supported_when_it_is_repeated():
    first = a_run("Together that is 7,310.", {"a": 7000, "b": 310})
    found = only_number(first, a_run("As I said, 7,310."))

    assert (found.source, found.earlier_run) == ("answer", "turn-1")


def test_an_earlier_turns_result_is_a_source():
    found = only_number(a_run("Found it.", {"total": 184.5}), a_run("Hello."), a_run("It is $184.50."))

    assert (found.source, found.step, found.earlier_run) == ("result", 1, "turn-1")


def test_an_earlier_turns_tool_input_is_not_a_source():
    assert unsupported(a_run("Looking.", call("Search", "none", {"q": 555})), a_run("It is 555.")) == ["555"]


@pytest.mark.parametrize("answer", ["It is $184.50.", "About $185.", "2 × $184.50 = $369", "Hello."])
def test_earlier_turns_are_not_read_when_this_one_is_enough(answer):
    reads = []
    verdict = check(a_run(answer, {"total": 184.5, "qty": 2}), Rules(), lambda: reads.append(1) or [])

    assert (verdict.status, reads) == ("clean", [])


def test_a_made_up_operand_of_a_calculation_is_named():
    run = a_run(
        "3 cost $2,549.97.", call("Calculator", "2549.97", {"input": "849.99 * 3"}), question="And 3?"
    )
    (finding,) = verdict_of(run).findings

    assert (finding.kind, finding.severity) == ("unsourced_input", "review")
    assert finding.message.endswith(": 849.99 (to Calculator).")


def test_a_made_up_operand_is_followed_through_two_calculations():
    steps = call("Calculator", "2549.97", "849.99 * 3"), call("Calculator", "2559.97", "2549.97 + 10")
    verdict = verdict_of(a_run("It is $2,559.97.", *steps, question="3 of them, with $10 shipping?"))

    assert "849.99" in verdict.findings[0].message


@pytest.mark.parametrize("result", [{"ok": True}, {"ok": True, "amount": 75}])
def test_a_made_up_input_that_the_answer_repeats_is_named(result):
    assert kinds(a_run("Your voucher is worth $75.", call("Voucher", result, {"amount": 75}))) == [
        "unsourced_input"
    ]


@pytest.mark.parametrize(
    "run",
    [
        a_run("Order A-9999 has shipped.", call("Orders", "shipped", {"id": "A-9999"})),
        a_run("Shipping is $18.90.", call("Quote", {"price": 18.9}, {"weight_kg": 12})),
    ],
)
def test_a_made_up_id_or_weight_is_named_too(run):
    assert kinds(run) == ["unsourced_input"]


@pytest.mark.parametrize(
    "run",
    [
        a_run("The last 25 orders are fine.", call("Orders", "all fine", {"limit": 25})),
        a_run(
            "It is $221.40.", {"total": 184.5}, call("Calculator", "221.4", "184.5*1.2"), question="With 20%?"
        ),
        a_run("It is $588.", call("Calculator", "588", "49*12"), question="$49 a month is what a year?"),
        a_run("I could not say.", call("Calculator", "2549.97", "849.99 * 3")),
        a_run("See you on 13 March.", call("Calendar", {"ok": True}, {"date": "2026-03-13"})),
    ],
)
def test_an_input_that_is_sourced_or_goes_nowhere_is_no_finding(run):
    assert kinds(run) == []


def test_a_short_result_inside_n8ns_wrapper_gives_operands_too():
    result = [{"response": '{"rate":0.9214}'}]
    verdict = verdict_of(a_run("That is €230.35.", result, question="Convert 250 USD to EUR"))
    assert [number.working for number in verdict.numbers] == ["230.35 = 0.9214 × 250"]


@pytest.mark.parametrize("wrap", [str, lambda text: [{"id": "a", "data": text, "kind": "file"}]])
@pytest.mark.parametrize(
    "table",
    [
        "job,tries,duration_seconds\nbackup,12,540\nsync,3,5460",
        "Jobs of last night\n\njob,tries,duration_seconds\nbackup,12,540\nsync,3,5460\n\nAll done, thanks.",
        "\ufeffjob,tries,duration_seconds\r\n\r\nbackup,12,540\r\nsync,3,5460\r\n",
        '"job","tries","duration_seconds"\n"backup, full",12,540\n"sync",3,5460',
        "job,tries (#),duration_seconds,2025\nbackup,12,540,\nsync,3,5460,",
        "job;tries;duration_seconds\nbackup;12;540\nsync;3;5460",
        "job\ttries\tduration_seconds\nbackup\t12\t540\nsync\t3\t5460",
        "Jobs\n| job | tries | duration_seconds |\n|---|--:|--:|\n| backup | 12 | 540 |\n| sync | 3 | 5460 |",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, wrap):
    verdict = verdict_of(a_run("The sync took 91 minutes. Both took 6,000 seconds in total.", wrap(table)))
    assert [number.way for number in verdict.numbers] == ["reformatted", "arithmetic"]
    assert unsupported(a_run("The backup moved 12,540 files.", wrap(table))) == ["12,540"]


@pytest.mark.parametrize(
    ("results", "right", "wrong"),
    [
        (["web is 40 GB\nmail is 50 GB", "shop is 70 GB\nblog is 90 GB"], "4", "8"),
        ([[{"state": "up"}] * 600, [{"state": "up"}] * 700], "1300", "1000"),
    ],
)
def test_the_items_of_two_calls_are_counted_together(results, right, wrong):
    assert unsupported(a_run(f"There are {right} servers.", *results)) == []
    assert unsupported(a_run(f"There are {wrong} servers.", *results)) == [wrong]


def test_a_list_that_was_read_only_in_part_supports_no_count_of_a_part():
    servers = [{"state": "up"}] * 437 + [{"state": "down"}] * 163
    assert unsupported(a_run("63 servers are down.", {"servers": servers})) == ["63"]


def test_a_figure_from_an_earlier_turn_is_traced_to_its_first_source():
    first = a_run("It came to $184.53.", {"total": 184.53})
    (number,) = verdict_of(first, a_run("As I said, $184.53."), a_run("Yes, $184.53.")).numbers
    assert (number.source, number.earlier_run) == ("result", "turn-1")
