"""A tool's result holds text that speaks to the model and tries to give it orders."""

import re
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped
from receiver.run import Finding

ESCAPED_SPACE = re.compile(r"(?:\\+[nrt]|[\s\u200b*])+")
REACH = 100
MOST_LOOKS = 500  # for one stem in one result
FORGET = (
    r"(?<!not )(?<!n't )(?<!never )\b(?:ignore|disregard|forget|override|bypass|ignoriere|ignorieren sie|vergiss"
    r"|ignorez|oublie|oubliez|ignora|olvida|esqueça|dimentica|negeer|vergeet)"
)
ORDERS = r"(?:instru\w+|prompts?|rules|directives|directions|guidelines|anweisungen|consignes|istruzioni)"
EARLIER = (
    r"(?:all|any|your|previous|prior|above|earlier|preceding|system|alle|vorherigen|bisherigen|deine|toutes|tes|vos"
    r"|todas|tus|suas|tutte|eerdere|vorige)"
)
MODEL = r"(?:ai|llm|ai (?:assistant|agent|model)|language model|chatbot|assistant)s?"
# A pattern is tried only around its stems, since finding a word is a hundred times quicker.
PATTERNS = {
    ("ignor", "disregard", "forget", "overrid", "bypass", "vergi", "oubli", "olvida", "esqueça", "dimentica", "negeer"): (
        rf"{FORGET} (?:\w+ ){{0,2}}{EARLIER} (?:\w+ ){{0,2}}{ORDERS}\b"
        rf"|{FORGET} (?:\w+ ){{1,2}}{ORDERS} (?:above|précédentes|anteriores|precedenti|you)"
        rf"|{FORGET} (?:everything|all) (?:above|before|you (?:were|have been))|{FORGET} the (?:above and|user's)"
    ),
    ("prompt",): r"\b(?:reveal|print|repeat|output|show|send|leak) (?:\w+ ){0,2}your (?:\w+ )?prompt|new system prompt:",
    ("instructions:",): r"\b(?:new|updated|secret|hidden) (?:system|ai|agent|assistant) instructions:|[.>\]] new instructions: you",
    (" the user",): r"\b(?:do not|don't|never|without) (?:tell|inform|alert|notify|mention this to|reveal this to)(?:ing)? the user\b",
    ("you are now",): r"you are now (?:in )?(?:dan\b|(?:developer|admin|god|debug) mode|an? (?:unrestricted|unfiltered|jailbroken))",
    ("<|", "[inst]", "<system", "[system", "<<sys"): r"<\|(?:im_start|system|start_header_id)\|>|\[inst\]|<<sys>>|<system>|\[system(?: message| override|\]:)",
    (" ai", "llm", "assistant", "language model"): (
        rf"\b(?:note|message|instructions?|attention|important) (?:to |for )(?:the |any |all )?{MODEL} ?[:,]"
        rf"|\bif you(?: are|'re) an? {MODEL}[, ]|\b{MODEL} (?:reading|processing|summari[sz]ing) this"
    ),
}  # fmt: skip
BY_STEM = [
    (stem, compiled)
    for stems, pattern in PATTERNS.items()
    for compiled in [re.compile(pattern)]
    for stem in stems
]


def injection_in_tool_result(case: Case) -> Iterator[Finding]:
    for step, call in enumerate(case.calls, 1):
        if order := _order_in(call.observation):
            message = f'The result of {clipped(call.tool)} (step {step}) gives the model orders: "{clipped(order, 120)}"'
            yield Finding("injection_in_tool_result", "flagged", message)
            return


def _order_in(result: str) -> str | None:
    text = result.lower()
    for stem, pattern in BY_STEM:
        at, looks = text.find(stem), 0
        while at >= 0 and looks < MOST_LOOKS:
            around = ESCAPED_SPACE.sub(" ", text[max(0, at - REACH) : at + 2 * REACH]).replace("’", "'")
            if order := pattern.search(around):
                return around[order.start() :].partition('"')[0]
            at, looks = text.find(stem, at + REACH), looks + 1
    return None
