"""The answer gives a number that no source supports."""

from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.numbers import Trace
from receiver.checks.wording import clipped, listed
from receiver.run import Finding


def unsupported_number(case: Case) -> Iterator[Finding]:
    if not case.run.output:
        return
    case.trace = Trace(case.run, case.rules.known_facts, case.earlier)
    missing = {number.text: number.near for number in case.trace.numbers if number.source is None}
    if missing and case.can_accuse:
        named = (
            f"{clipped(text)} ({clipped(near, 120)})" if near else clipped(text)
            for text, near in missing.items()
        )
        yield Finding("unsupported_number", "flagged", f"Not found in any source: {listed(named)}.")
