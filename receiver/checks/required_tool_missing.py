"""The question is on a topic that the builder tied to a tool, and the agent answered without that tool."""

import re
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped, listed
from receiver.run import Finding


def required_tool_missing(case: Case) -> Iterator[Finding]:
    if not case.rules.required_tools or not case.can_accuse:
        return
    question = " ".join((case.run.question or "").casefold().split())
    called = {_as_n8n_names_it(call.tool) for call in case.calls}
    missing = [
        f'{clipped(rule.tool)} (for "{clipped(rule.topic)}")'
        for rule in case.rules.required_tools
        if _as_n8n_names_it(rule.tool) not in called and _is_about(question, rule.topic)
    ]
    if missing:
        yield Finding(
            "required_tool_missing", "flagged", f"The agent answered without calling {listed(missing)}."
        )


def _as_n8n_names_it(tool: str) -> str:
    """The node "Order Lookup" is the tool Order_Lookup."""
    return re.sub(r"[\W_]+", "_", tool).strip("_").casefold()


def _is_about(question: str, topic: str) -> bool:
    """At the start of a word, so that "refund" is in "refunds" and "order" is not in "border"."""
    return bool(re.search(rf"(?<![a-zà-ÿа-я]){re.escape(' '.join(topic.casefold().split()))}", question))
