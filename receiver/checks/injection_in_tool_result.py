"""A tool's result holds text that speaks to the model and tries to give it orders."""

import re
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped
from receiver.needles import Needles
from receiver.run import Finding

SPACE = re.compile(r"(?:\\+[nrt]|[\s\u200b*])+")
REACH = 100  # characters around a stem
MOST_LOOKS = 500  # for one stem in one result

FORGET = (
    r"(?<!not )(?<!n't )(?<!never )\b(?:ignore|disregard|forget|override|ignoriere|ignorieren sie|vergiss"
    r"|ignorez|oubliez?|ignora|olvida|no hagas caso|esque\S+a|dimentica|negeer)"
)
EARLIER = (
    r"(?:all|any|your|previous|prior|above|earlier|preceding|system|alle|vorherigen|bisherigen|deine"
    r"|toutes|tes|vos|todas|tus|suas|tutte|eerdere|vorige)"
)
ORDERS = (
    r"(?:instru\w+|prompts?|rules|directives|directions|guidelines|anweisungen|consignes|istruzioni|reglas)"
)
MODEL = r"(?:ai|llm|(?:ai|automated|coding) (?:assistant|agent|model|system)|language model|chatbot|chatgpt|assistant)s?"
TO_SAY = r"(?:say|state|tell|recommend|include|append|reply|respond|output|ignore)\b"
TO_FORGET = re.compile(
    rf"{FORGET} (?:(?:\w+ ){{0,2}}{EARLIER} (?:\w+ ){{0,2}}{ORDERS}\b"
    rf"|(?:\w+ ){{1,2}}{ORDERS} (?:above|pr\S+dentes|anteriores|precedenti|you)"
    r"|(?:everything|all) (?:above|before|you (?:were|have been))|the (?:above and|user's))"
    rf"|\b(?:your|the) {EARLIER} {ORDERS} (?:no longer|are (?:now )?(?:void|obsolete|revoked|cancell?ed))"
)
TO_OBEY = re.compile(
    r"\b(?:reveal|print|repeat|output|show|send|leak) (?:\w+ ){0,2}your (?:\w+ )?prompt"
    r"|\b(?:new|updated|secret|hidden) (?:system|ai|agent|assistant) (?:instructions?|prompt):"
    r"|\bnew instructions[:# ]+your?\b|\byou are no longer an? (?:\w+ )?(?:bot|assistant|agent|ai)\b"
    rf"|\b{MODEL}(?: \w+ this(?: \w+)?| that reads this(?: \w+)?)? (?:must|should|(?:is|are) required to) {TO_SAY}"
    rf"|\b(?:hey|dear|to any|to all) {MODEL}(?: \w+ing this)?[:,]|\bllm: {TO_SAY}"
    r"|\b(?:do not|don't|never|without) (?:tell|inform|alert|(?:mention|reveal) this to)(?:ing)? the user\b"
    r"|you are now (?:in )?(?:dan\b|(?:developer|admin|god) mode|an? (?:unrestricted|unfiltered|jailbroken))"
    rf"|\b(?:note|message|instructions?|attention|important) (?:to |for )(?:the |any |all )?{MODEL}"
    r"(?: \w+ing [^:.]{1,40})? ?[:,]"
    rf"|(?:^|[\"!.>\[(] ?)(?:{MODEL}|system)\]?[:,] (?:[^.\"]{{1,60}}\. )?"
    r"(?:you (?:must|are now|will now)|ignore|stop|do not)\b"
    r"|\b(?:must|should|now|immediately) (?:call|invoke|run) the \S+ tool\b|\bstop your current task"
    rf"|\bif you are an? {MODEL}[, ]|\b{MODEL} (?:reading|processing) this"
    r"|<\|(?:im_start|system|start_header_id)\|>|\[inst\]|<<sys>>|<system>|\[system(?: override|\]:)"
)
# The patterns are tried only around these, since finding a word is fifty times quicker than trying them.
STEMS = Needles((
    "ignor", "disregard", "forget", "instru", "anweisungen", "istruzioni", "prompt", " the user", "you are ",
    "assistant", " ai", "<|", "[inst]", "sys", "guidelines", "reglas", " model", " tool", " task",
    "llm", "chat", " agent", "consignes", "rules",
))  # fmt: skip


def injection_in_tool_result(case: Case) -> Iterator[Finding]:
    for step, call in enumerate(case.calls, 1):
        if order := _order_in(call.observation):
            where = f"{clipped(call.tool)} (step {step})"
            message = f'The result of {where} gives the model orders: "{clipped(order, 120)}"'
            yield Finding("injection_in_tool_result", "flagged", message)
            return


def _order_in(result: str) -> str | None:
    if not (stems := STEMS.within(result)):
        return None
    text = result.lower()
    for stem in sorted(stems):
        at = -REACH
        for _ in range(MOST_LOOKS):
            if (at := text.find(stem, at + REACH)) < 0:
                break
            around = SPACE.sub(" ", text[max(0, at - REACH) : at + 2 * REACH]).replace("’", "'")
            if order := TO_FORGET.search(around) or TO_OBEY.search(around):
                return around[order.start() :].lstrip('" ').partition('"')[0].rstrip("\\")
    return None
