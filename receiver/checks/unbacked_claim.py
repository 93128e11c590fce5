"""The agent says that it did something, and nothing in the conversation shows it."""

import re
from collections.abc import Iterator, Sequence

from receiver.checks.case import Case
from receiver.checks.deed_claims import BY_NAME, DeedClaim, deed_claims
from receiver.checks.deeds import DEEDS, Deed
from receiver.checks.failures import has_failed
from receiver.checks.numbers.fields import words_of
from receiver.checks.wording import clipped
from receiver.run import Finding, Run, ToolCall

READING = {
    "get", "list", "search", "find", "lookup", "look", "fetch", "read", "check", "retrieve", "query", "view", "show",
    "calculate", "calculator", "think", "wikipedia", "kb", "faq", "knowledge", "availability", "status", "quote",
    "info", "details", "policy", "weather", "stock",
}  # fmt: skip
DENIAL = re.compile(r"(?:\bnot?|n't|never|\bbe|\bare|\bun)[ _]?(?:yet |been )*\Z")
FALSE_FIELD = re.compile(r'\w*\\*"\s*:\s*(?:false|null|0\b)')
MOST_CLAIMS = 20


def unbacked_claim(case: Case) -> Iterator[Finding]:
    if not case.can_accuse:
        return
    claims = list(deed_claims((case.run.output or "")[:50_000]))[:MOST_CLAIMS]
    for claim in claims:
        if _is_backed(claim, case.run, case.failed):
            continue
        # After this turn's own attempt has failed, an earlier success was about something else.
        turns = [] if _was_refused(claim.deed, case.calls, case.failed) else case.earlier()
        if not any(
            _is_backed(claim, turn.run, [*map(has_failed, turn.run.tool_calls or ())]) for turn in turns
        ):
            message = f'No successful tool call or result backs this: "{clipped(claim.sentence, 200)}"'
            yield Finding("unbacked_claim", "flagged", message)
            return


def _is_backed(claim: DeedClaim, run: Run, failed: Sequence[bool | None]) -> bool:
    if run.tool_calls is None:
        return run.error is None  # its steps are unknown
    deed = claim.deed
    worked = [call for call, has_failed in zip(run.tool_calls, failed, strict=True) if not has_failed]
    if any(_does(call.tool, deed) for call in worked):
        return True
    is_refused = _was_refused(deed, run.tool_calls, failed)
    if not is_refused and any(_may_do(call.tool, deed) for call in worked):
        return True
    reports = [call.observation for call in worked] + [run.context or ""]
    # A result that merely fits, as a tracking number fits "sent", backs "it was sent" but not "I sent it".
    is_loose = not claim.is_own and not is_refused
    if is_loose:
        reports += (
            [run.question or "", run.system_message or ""]
            if len(run.system_message or "") < 1500
            else [run.question or ""]
        )
    stems = deed.done.split() + (deed.reports.split() if is_loose else [])
    return any(_reports(report, stems) for report in reports)


def _was_refused(deed: Deed, calls: Sequence[ToolCall], failed: Sequence[bool | None]) -> bool:
    return any(has_failed and _does(call.tool, deed) for call, has_failed in zip(calls, failed, strict=True))


def _does(tool: str, deed: Deed) -> bool:
    words, stems = words_of(tool[:100]), tuple(deed.tools.split())
    return not _only_reads(words) and any(word.startswith(stems) for word in words)


def _only_reads(words: Sequence[str]) -> bool:
    """By its verb, which may come first or last: get_booking, Order_Lookup, but not update_status."""
    if not words or words[0] in READING:
        return bool(words)
    is_a_verb = words[0] in VERBS
    return not is_a_verb and not READING.isdisjoint(words)


VERBS = {
    "send", "book", "schedule", "reserve", "refund", "cancel", "delete", "remove", "change", "update", "modify",
    "edit", "set", "create", "add", "submit", "save", "post", "charge",
} - {"refund"}  # fmt: skip


def _may_do(tool: str, deed: Deed) -> bool:
    """It does a deed that brings this one about, or its name does not say what it does."""
    if _only_reads(words_of(tool[:100])):
        return False
    is_named = any(_does(tool, other) for other in DEEDS)
    return not is_named or any(_does(tool, BY_NAME[name]) for name in deed.comes_with)


def _reports(result: str, stems: Sequence[str]) -> bool:
    text = result.lower()
    for stem in stems:
        at = -1
        for _ in range(50):
            if (at := text.find(stem, at + 1)) < 0:
                break
            is_word = not text[at - 1 : at].isalpha() or result[at : at + 1].isupper()
            is_denied = DENIAL.search(text[max(0, at - 20) : at]) or FALSE_FIELD.match(text, at)
            if is_word and not is_denied:
                return True
    return False
