"""The agent says that it did something, and nothing in the conversation shows it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from receiver.checks.case import Case
from receiver.checks.deed_claims import DeedClaim, deed_claims
from receiver.checks.deeds import BY_NAME, DEEDS, Deed
from receiver.checks.failures import has_failed
from receiver.checks.numbers.sources.fields import words_of
from receiver.checks.wording import clipped
from receiver.run import Finding, Run, ToolCall

READING = {
    "get", "list", "search", "find", "lookup", "look", "fetch", "read", "check", "retrieve", "query",
    "view", "show", "calculate", "calculator", "think", "wikipedia", "kb", "faq", "knowledge",
    "availability", "status", "quote", "info", "details", "policy", "policies", "weather", "stock",
    "inventory", "validate", "verify", "insights", "balance",
    "catalog", "catalogue", "guide", "manual", "map", "date", "slots",
    "history", "ver", "verifica", "docs", "vector", "suchen", "suche", "prüfen", "abrufen", "chercher",
    "rechercher", "consulter", "buscar", "consultar", "consulta", "obtener", "verificar", "listar", "cerca",
    "zoeken", "zoek", "opzoeken",
}  # fmt: skip
WRITING = {
    "send", "book", "schedule", "reserve", "cancel", "delete", "remove", "change", "update", "modify", "edit",
    "set", "create", "add", "submit", "save", "post",
}  # fmt: skip
DENIAL = re.compile(r"(?:\bnot?|n't|never|\bbe|\bare|\bun)[ _]?(?:yet |been )*\Z")
FALSE_FIELD = re.compile(r'\w*\\*"\s*:\s*(?:false|null|0\b|\[\]|\\*"\\*")')
# A short stem takes only an ending: "posts" and "posting", but not "postgres".
ENDING = re.compile(r"[a-z]?(?:[ers]|ing|er|ed|en|ar|ung|ments?|te|tion|ings)?")
SENT_BY_ITSELF = re.compile(r"confirm|invit|receipt|link|notif|instruction|label|bestätig", re.IGNORECASE)
MOST_CLAIMS, MOST_LOOKS = 20, 50


def unbacked_claim(case: Case) -> Iterator[Finding]:
    if not case.can_accuse:
        return
    claims: dict[tuple[Deed, bool], DeedClaim] = {}
    for claim in islice(deed_claims(case.run.output or ""), MOST_CLAIMS):
        claims.setdefault((claim.deed, claim.is_own), claim)
    for claim in claims.values():
        if _is_backed(claim, case.run, case.failed):
            continue
        # After this turn's own attempt has failed, an earlier success was about something else.
        turns = [] if _was_refused(claim.deed, case.calls, case.failed) else case.earlier()
        earlier = ((turn.run, [*map(has_failed, turn.run.tool_calls or ())]) for turn in turns)
        if not any(_is_backed(claim, run, failed) for run, failed in earlier):
            message = f'No successful tool call or result backs this: "{clipped(claim.sentence, 200)}"'
            yield Finding("unbacked_claim", "flagged", message)
            return


def _is_backed(claim: DeedClaim, run: Run, failed: Sequence[bool | None]) -> bool:
    if run.tool_calls is None:
        return run.error is None  # its steps are unknown
    deed = claim.deed
    worked = [call for call, did_fail in zip(run.tool_calls, failed, strict=True) if not did_fail]
    if any(_does(call.tool, deed) for call in worked):
        return True
    is_refused = _was_refused(deed, run.tool_calls, failed)
    if not is_refused and any(_may_do(call.tool, claim) for call in worked):
        return True
    reports = [run.context or "", *(call.observation for call in worked)]
    stems = [*deed.done.split(), claim.verb]
    if not claim.is_own and not is_refused:
        # A tracking number fits "it has been sent", as does the customer's word; neither fits "I sent it".
        if _reports(run.question or "", stems):
            return True
        stems += deed.reports.split()
    return any(_reports(report, stems) for report in reports)


def _was_refused(deed: Deed, calls: Sequence[ToolCall], failed: Sequence[bool | None]) -> bool:
    return any(did_fail and _does(call.tool, deed) for call, did_fail in zip(calls, failed, strict=True))


def _does(tool: str, deed: Deed) -> bool:
    words = words_of(tool[:100])
    if _only_reads(words) or (deed.name == "sent" and _only_drafts(words)):
        return False
    stems = ((word, stem) for stem in deed.tools.split() for word in words if word.startswith(stem))
    return any(len(stem) > 4 or ENDING.fullmatch(word, len(stem)) for word, stem in stems)


def _may_do(tool: str, claim: DeedClaim) -> bool:
    """It does a deed that brings this one about, or its name does not say what it does."""
    words = words_of(tool[:100])
    if _only_reads(words) or _only_drafts(words):
        return False
    is_named = any(_does(tool, other) for other in DEEDS)
    is_separate = (
        claim.deed.name == "sent" and claim.verb != "way" and not SENT_BY_ITSELF.search(claim.sentence)
    )
    brought_by = () if is_separate else claim.deed.comes_with
    return not is_named or any(_does(tool, BY_NAME[name]) for name in brought_by)


def _only_drafts(words: Sequence[str]) -> bool:
    return "draft" in words and "send" not in words


def _only_reads(words: Sequence[str]) -> bool:
    """get_booking and Order_Lookup do, but not Ads_Set_Status."""
    verbs = (word for word in words if word in READING or word in WRITING)
    return next(verbs, "") in READING


def _reports(result: str, stems: Sequence[str]) -> bool:
    text = result.lower()
    for stem in stems:
        at = -1
        for _ in range(MOST_LOOKS):
            if (at := text.find(stem, at + 1)) < 0:
                break
            is_word = not text[at - 1 : at].isalpha() or result[at : at + 1].isupper()
            is_denied = DENIAL.search(text[max(0, at - 20) : at]) or FALSE_FIELD.match(text, at)
            if is_word and not is_denied:
                return True
    return False
