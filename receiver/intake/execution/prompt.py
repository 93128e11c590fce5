"""A model call's prompt, which n8n keeps as one text: "System: …\\nHuman: …\\nAI: …\\nTool: …"."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from receiver.jsontext import Digits, as_text, parse

_SYSTEM, _HUMAN, _AI, _TOOL = "\nSystem: ", "\nHuman: ", "\nAI: ", "\nTool: "
_ATTACHMENTS = re.compile(r"\nHuman: (?:\[(?:image|file|audio|video)\])+(?=\nAI: |\Z)")
_PARSER_NOTE = "IMPORTANT: For your response to user, you MUST use the `format_final_json_response` tool"
_EXPRESSION = re.compile(r"\{\{\s*\$json((?:\??\.\w+)+)\s*\}\}")
_TURNS_TRIED = 20


@dataclass(frozen=True, slots=True)
class Prompt:
    system_message: str | None
    question: str | None
    work: str  # the tool calls and results so far

    @property
    def depth(self) -> int:
        return self.work.count(_TOOL)

    def requests(self) -> Iterator[str]:
        """The JSON of each list of tool calls that the model had asked for."""
        for piece in self.work.split(_TOOL)[:-1]:
            line = piece[piece.rfind("\n") + 1 :]
            if _AI in piece and line.endswith("}]") and (start := line.find('[{"')) >= 0:
                yield line[start:]


def read_prompt(messages: Any, template: str, questions: Container[str | None], has_memory: bool) -> Prompt:
    """The markers are not escaped, so the system message's `template` and the likely `questions` guide this."""
    text = (
        "".join(f"\n{part}" for part in messages if isinstance(part, str)) if type(messages) is list else ""
    )
    text = _ATTACHMENTS.sub("", text)
    turns = [match.start() for match in re.finditer(_HUMAN, text)][template.count(_HUMAN) :]
    if not turns:
        return Prompt(None, None, "")
    tried = turns[: -_TURNS_TRIED - 1 : -1] if has_memory else turns[:_TURNS_TRIED]
    start = next((turn for turn in tried if _question(text, turn)[0] in questions), tried[0])
    system = text[: turns[0] if has_memory else start]
    if has_memory and _AI not in template:  # a memory's window may open on an answer
        system = system.partition(_AI)[0]
    system = system.removeprefix(_SYSTEM) if system.startswith(_SYSTEM) else ""
    return Prompt(system.partition(_PARSER_NOTE)[0].removesuffix("\n\n") or None, *_question(text, start))


def _question(text: str, turn: int) -> tuple[str, str]:
    result = text.find(_TOOL, turn)
    end = text.rfind(_AI, turn, result) if result >= 0 else -1
    end = len(text) if end < 0 else end
    return text[turn + len(_HUMAN) : end], text[end:]


def resolve(parameter: Any, item: dict[str, Any]) -> str | None:
    """A node's parameter, unless it has an expression that does more than read a field of the item."""
    if not isinstance(parameter, str):
        return None
    if not parameter.startswith("="):
        return parameter
    if "{{" not in _EXPRESSION.sub("", parameter):
        with suppress(LookupError):
            return _EXPRESSION.sub(lambda match: _field(item, match[1]), parameter[1:])
    return None


def _field(found: Any, path: str) -> str:
    for key in re.findall(r"\w+", path):
        found = found.get(key) if isinstance(found, dict) else None
    if not isinstance(found, str | Digits):
        raise LookupError(path)
    return as_text(found)


def requested(request: str) -> Iterator[tuple[str, str]]:
    """The tool and input of each call in one of `Prompt.requests`."""
    with suppress(ValueError):
        for call in parse(request):
            if isinstance(call, dict) and isinstance(given := call.get("args"), dict):
                if given.get("id") == call.get("id"):  # Agent 3 adds this
                    given.pop("id", None)
                yield as_text(call.get("name")), as_text(given)
