"""What n8n's executions API returns. The bulk of an execution stays unparsed until an agent needs it."""

from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from receiver.jsontext import dump, parse

# Wide enough for any clock, and narrow enough that a sum of two is still a date. NaN is outside it.
Milliseconds = Annotated[float, Meta(ge=-1e13, le=1e13)]

T = TypeVar("T")
_NULL = Raw(b"null")


class Unreadable(Exception):
    """The message says why, and quotes nothing from the execution."""


def value(raw: Raw) -> Any:
    return parse(str(memoryview(raw), "utf-8", "replace"))


def members(raw: Raw) -> dict[str, Any]:
    found = value(raw)
    return found if isinstance(found, dict) else {}


class Item(Struct, rename="camel"):
    json: Raw = _NULL
    paired_item: Any = None

    @property
    def input_index(self) -> int | None:
        paired = self.paired_item
        paired = paired[0] if isinstance(paired, list) and paired else paired
        paired = paired.get("item") if isinstance(paired, dict) else paired
        return paired if isinstance(paired, int) else None


class Source(Struct, rename="camel"):
    previous_node: str | None = None
    previous_node_output: int | None = None
    previous_node_run: int | None = None


Connections = dict[str, list[list[Item] | None]]


class Task(Struct, rename="camel", eq=False):
    """One time that one node ran."""

    start_time: Milliseconds = 0
    execution_time: Milliseconds | None = None
    execution_index: int = 0
    execution_status: str | None = None
    source: list[Source | None] | None = None
    data: Connections | None = None
    input_override: Connections | None = None
    error: Raw = _NULL

    @property
    def end_time(self) -> float:
        return self.start_time + (self.execution_time or 0)

    @property
    def order(self) -> tuple[int, float]:
        return self.execution_index, self.start_time

    @property
    def caller(self) -> Source:
        return (self.source and self.source[0]) or Source()

    @property
    def failure(self) -> str | None:
        if self.error == _NULL and self.execution_status != "error":
            return None
        return message(self.error) or "It failed without a message."

    def given(self, kind: str) -> dict[str, Any]:
        items = _items(self.input_override, kind, 0)
        return members(items[0].json) if items else {}

    def results(self, kind: str, output: int = 0) -> list[Item]:
        return _items(self.data, kind, output)


def _items(connections: Connections | None, kind: str, output: int) -> list[Item]:
    outputs = (connections or {}).get(kind, [])
    return (outputs[output] if 0 <= output < len(outputs) else None) or []


def message(error: Raw) -> str | None:
    found = value(error)
    found = found.get("message") if isinstance(found, dict) else found
    return found if isinstance(found, str) else None


class Node(Struct, rename="camel", dict=True):
    name: str
    type: str = ""
    type_version: float = 1
    disabled: bool | None = None
    parameters: Raw = _NULL

    @property
    def kind(self) -> str:
        return self.type.rpartition(".")[2]

    @cached_property
    def settings(self) -> dict[str, Any]:
        return members(self.parameters)


class Link(Struct):
    node: str


class Workflow(Struct):
    nodes: list[Node]
    id: str | int | None = None
    name: str | None = None
    connections: dict[str, dict[str, list[list[Link] | None]]] = {}


class Result(Struct, rename="camel"):
    run_data: dict[str, Raw] = {}
    pin_data: dict[str, Raw] | None = None
    error: Raw = _NULL


class Redaction(Struct, rename="camel"):
    is_redacted: bool = False


class Data(Struct, rename="camel"):
    result_data: Result
    redaction_info: Redaction | None = None


class Entry(Struct):
    id: int


class Summary(Entry, rename="camel"):
    """An execution as a list shows it."""

    status: str | None = None
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    wait_till: datetime | None = None

    @property
    def ended(self) -> bool:
        if self.status in ("success", "error", "crashed", "canceled"):
            return True
        if self.status in ("new", "running", "waiting"):
            return False
        return self.stopped_at is not None and self.wait_till is None


class Execution(Summary, rename="camel"):
    mode: str | None = None
    workflow_id: str | int | None = None
    retry_of: str | int | None = None
    data: Data | None = None
    workflow_data: Workflow | None = None
    custom_data: Raw = _NULL
    data_too_large_to_display: bool | None = None
    json_size_bytes: int | None = None


class Page(Struct, rename="camel"):
    data: list[Raw]
    next_cursor: str | None = None


def decode(text: bytes | bytearray | Raw, shape: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if isinstance(error, msgspec.ValidationError):
                raise
            # It may hold only what msgspec refuses and JavaScript writes, such as half an emoji.
            return msgspec.json.decode(dump(value(Raw(text))), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise Unreadable(f"It is not shaped as n8n's executions are: {error}.") from None
    except (ValueError, RecursionError):
        raise Unreadable("It is not JSON, or is nested too deeply.") from None
