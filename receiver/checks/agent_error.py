"""The agent failed, or returned nothing."""

import re
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import MESSAGE, clipped
from receiver.run import Finding

NOTHING = (
    "The agent returned nothing. Check that a chat model is connected to it, and that it accepts that model."
)
# What differs between two runs that fail for one reason.
PARTICULARS = re.compile(
    r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|“[^”]*”)(?!\w)|\w+://\S+|\S+@\S+|[\w*.:-]*[\d*][\w*.:-]*(?<![.:])"""
    r"""|\b(?:req|org|call|run|msg|sk)[-_][\w-]+"""
)


def agent_error(case: Case) -> Iterator[Finding]:
    run = case.run
    if run.error is not None:
        message = clipped(run.error, MESSAGE) or "The agent failed and gave no reason."
        yield Finding("agent_error", "flagged", message, kind_of_error(message))
    elif run.output is None:
        yield Finding("agent_error", "flagged", NOTHING, "the agent returned nothing")


def kind_of_error(message: str) -> str:
    return re.sub(r"…(?: ?…)+", "…", PARTICULARS.sub("…", message)).lower()[:120]
