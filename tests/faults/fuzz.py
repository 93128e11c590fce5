"""Coverage-guided fuzzing of the parsers that we wrote: python -m tests.faults.fuzz TARGET [libFuzzer's options]."""

import json
import sys
from contextlib import suppress
from datetime import UTC, datetime

import atheris

with atheris.instrument_imports(include=["receiver"]):
    from receiver.checks import check
    from receiver.intake.body import Refused, read_run
    from receiver.intake.execution import read_runs
    from receiver.intake.execution.shapes import Execution, Unreadable, decode
    from receiver.jsontext import dump, parse, storable
    from receiver.masking import mask, mask_run
    from receiver.run import Rules, Run, ToolCall

from tests.bodies import a_run, step
from tests.sync import executions

NOW = datetime(2026, 3, 1, tzinfo=UTC)
ODD = [
    None,
    "",
    [],
    {},
    [[]],
    [None],
    [{}],
    True,
    -1,
    0,
    1.5,
    10**30,
    "\0",
    "\ud83d",
    "1e999",
    '{"a":',
    "NaN",
]
WORDS = [
    *"0123456789.,:-/%$€+×=()~ \n\\\"'",
    *(
        "000",
        "1,250",
        "19.99",
        "2026-02-30",
        "T25:00Z",
        "May ",
        " pm",
        " UTC+",
        "million",
        "k",
        "twenty ",
        "٣",
        "²",
        "½",
    ),
    *(
        " total ",
        " each ",
        " days",
        " average ",
        "\\ud83d",
        "\\u0000",
        '{"price":',
        "}",
        "[",
        "]",
        " | ",
        "1e400",
    ),
    *("password", "token", "Bearer ", "Basic ", "://", "@", "sk-", " is ", "I have sent "),
]


def text_from(source):
    pieces = range(source.ConsumeIntInRange(0, 40))
    return "".join(
        source.PickValueInList(WORDS) if source.ConsumeIntInRange(0, 7) else source.ConsumeUnicode(2)
        for _ in pieces
    )


def damaged(value, source):
    """The value as JSON, with a few of its parts replaced or dropped."""
    value = json.loads(json.dumps(value))
    for _ in range(source.ConsumeIntInRange(0, 3)):
        places, waiting = [], [value]
        for parent in waiting:
            for key in parent if isinstance(parent, dict) else range(len(parent)):
                places.append((parent, key))
                waiting += [parent[key]] if isinstance(parent[key], dict | list) else []
        parent, key = source.PickValueInList(places)
        parent[key] = json.loads(json.dumps(source.PickValueInList([*ODD, text_from(source)])))
        if not source.ConsumeIntInRange(0, 4):
            del parent[key]
    return json.dumps(value).encode()


def assert_storable(run):
    assert "\\u0000" not in dump(mask_run(run)).replace("\\\\", "")


def steps(source):
    message = {
        "id": "a",
        "usage_metadata": {"input_tokens": 9, "output_tokens": 2},
        "response_metadata": {"model": "m"},
    }
    inner = [{"output": "Hi", "intermediateSteps": [step(message={"kwargs": message})]}]
    body = a_run(
        intermediate_steps=[step(message=message), step(observation=inner)], sent_at="1 May 2026 9:00 +0100"
    )
    if source.ConsumeBool():
        body |= {"model_calls": [{"input_tokens": 5, "cost_usd": 0.1}], "findings": [{"severity": "review"}]}
    with suppress(Refused):
        assert_storable(read_run(damaged(body, source), NOW))


def execution(source):
    sample = executions.Execution()
    sample.agent(executions.Item(), executions.Item(question="And A-2077?", answer=None, error="429"))
    with suppress(Unreadable):
        for run in read_runs(decode(damaged(sample, source), Execution), "http://n8n.test"):
            assert_storable(run)


def masking(source):
    text = text_from(source)
    mask(text).encode()
    parse(mask(json.dumps({text: [text, {"note": json.dumps(text)}]})))


def numbers(source):
    question, output, result = (storable(text_from(source)) for _ in range(3))
    calls = [
        ToolCall("Tool", question, result),
        ToolCall("Rows", "", json.dumps([{"price": result}, {"price": 2}])),
    ]
    verdict = check(Run("1", NOW, question=question, output=output, tool_calls=calls), Rules(), tuple)
    assert [finding for finding in verdict.findings if finding.kind == "check_failed"] == []
    assert all(output[number.start : number.end] == number.text for number in verdict.numbers)


if __name__ == "__main__":
    target = globals()[sys.argv.pop(1)]
    atheris.Setup(sys.argv, lambda data: target(atheris.FuzzedDataProvider(data)))
    atheris.Fuzz()
