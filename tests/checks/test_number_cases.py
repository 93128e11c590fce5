import re
from pathlib import Path

import pytest

from tests.checks.runs import a_run, unsupported

PARAGRAPHS = Path(__file__).with_name("number_cases.txt").read_text(encoding="utf-8").strip().split("\n\n")
CASES = [dict(line.split(" ", 1) for line in each.splitlines()) for each in PARAGRAPHS if each[0] != "#"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["A"][:60])
def test_exactly_the_marked_numbers_are_unsupported(case):
    marked, result = case["A"].replace("\\n", "\n"), case.get("T", "")
    results = [result if result.startswith(("{", "[")) else result.replace("\\n", "\n")] if result else []
    run = a_run(re.sub("[«»]", "", marked), *results, question=case.get("Q"), system_message=case.get("S"))

    assert unsupported(run) == re.findall("«(.*?)»", marked)
