from datetime import date, time
from decimal import Decimal

from babel.dates import format_date, format_time
from babel.numbers import format_currency, format_decimal, format_percent
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks.runs import a_run, call, unsupported, verdict_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

LOCALES = st.sampled_from(
    [
        "en_US",
        "en_GB",
        "en_IN",
        "de_DE",
        "de_CH",
        "fr_FR",
        "es_ES",
        "pt_BR",
        "it_IT",
        "nl_NL",
        "pl_PL",
        "ru_RU",
        "ja_JP",
    ]
)
AMOUNTS = st.integers(1, 10**11).map(lambda cents: Decimal(cents) / 100)
DIGITS = st.sampled_from(["0123456789", "٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९", "０１２３４５６７８９"])
PIECES = st.sampled_from(
    [
        *[
            "0",
            "1",
            "7",
            "12",
            "31",
            "59",
            "99",
            "100",
            "2026",
            "1772618400",
            "000",
            "1e99",
            ".",
            ",",
            ":",
            "-",
            "/",
            "+",
            "=",
            "×",
            "(",
            ")",
            "[",
            "]",
            "{",
            "}",
            "%",
            "$",
            "€",
            "½",
            "k",
            "M",
            "h",
            "x",
            "T",
            "Z",
            "P",
        ],
        *[
            "May ",
            " days",
            " million",
            " UTC",
            "pm",
            "万",
            "月",
            "two ",
            "total ",
            "average ",
            "ago",
            "A-",
            "٣",
            " ",
        ],
        *[
            '"',
            "\\",
            "\\n",
            "\\u0031",
            "\\ud83d",
            "\n",
            '"a":',
            "messageLog",
            "I have sent ",
            "9999-12-31",
            "0001",
        ],
    ]
)
NOISE = st.lists(PIECES, max_size=25).map("".join) | st.text(max_size=40)


@seeded
@given(AMOUNTS, LOCALES, DIGITS)
def test_an_amount_is_supported_in_any_locale_and_script(amount, locale, digits):
    spelled = format_currency(amount, "EUR", locale=locale).translate(str.maketrans("0123456789", digits))

    assert unsupported(a_run(f"Total: {spelled}", f'{{"total": {amount}}}')) == []


@seeded
@given(AMOUNTS, LOCALES, LOCALES)
def test_a_source_may_be_in_one_locale_and_the_answer_in_another(amount, theirs, ours):
    source, answer = (f"Total: {format_decimal(amount, locale=locale)}" for locale in (theirs, ours))

    assert unsupported(a_run(answer, source)) == []


@seeded
@given(AMOUNTS, LOCALES, st.integers(1, 9))
def test_an_amount_that_is_a_few_cents_out_is_not(amount, locale, cents):
    wrong = format_currency(amount + Decimal(cents) / 100, "EUR", locale=locale)

    assert len(unsupported(a_run(f"Total: {wrong}", f'{{"value": {amount:.2f}}}'))) == 1


@seeded
@given(st.integers(1, 9999), LOCALES)
def test_a_fraction_is_supported_as_a_percentage(points, locale):
    share = Decimal(points) / 10_000
    spelled = format_percent(share, locale=locale, decimal_quantization=False)

    assert unsupported(a_run(f"Rate: {spelled}", f'{{"rate": {share}}}')) == []


@seeded
@given(st.dates(date(1970, 1, 1), date(2069, 12, 31)), LOCALES, st.sampled_from(["short", "medium", "long"]))
def test_a_date_is_supported_in_any_locale(day, locale, length):
    assert unsupported(a_run(f"Due: {format_date(day, length, locale)}", {"due": day.isoformat()})) == []


@seeded
@given(st.builds(time, st.integers(0, 23), st.integers(0, 59)), LOCALES)
def test_a_time_is_supported_in_any_locale(at, locale):
    assert (
        unsupported(a_run(f"Time: {format_time(at, 'short', locale=locale)}", {"at": f"2026-05-20T{at}"}))
        == []
    )


@settings(seeded, max_examples=400)
@given(NOISE, NOISE, NOISE, NOISE)
def test_no_check_raises_and_every_span_slices_its_text(answer, result, tool_input, question):
    earlier = a_run(result, answer, question=tool_input)
    run = a_run(answer, call("Calculator", result, tool_input), question=question, system_message=result)
    verdict = verdict_of(earlier, run)

    assert [finding.message for finding in verdict.findings if finding.kind == "check_failed"] == []
    assert all(number.text and answer[number.start : number.end] == number.text for number in verdict.numbers)
    starts = [number.start for number in verdict.numbers]
    assert starts == sorted(set(starts))
