"""The fields of POST /v1/runs."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError
from marshmallow.fields import Field, Raw

from receiver.intake.fields import Count, Dollars, Name, Plain, Text, Time, unwrapped
from receiver.intake.steps import MAX_STEPS, plain_name
from receiver.run import WORST_FIRST

_BLANKS = ("", "NaN", "Infinity", "-Infinity")
_ALIASES = {
    "chatinput": "question",
    "prompttokens": "input_tokens",
    "completiontokens": "output_tokens",
}


class LenientSchema(Schema):
    """Field names match in any letter case, with or without underscores. Null is the same as absent."""

    class Meta:
        unknown = EXCLUDE

    def read(self, body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Our fields, loaded, under their own names; and all the rest, as it came."""
        ours: dict[str, Any] = {}
        rest, errors, fields, readers = {}, {}, self.fields, self._readers
        for key, value in body.items():
            name = key if key in fields else _field_named(self, key[:64])
            if name is None:
                rest[key] = value
            elif value is None or (value in _BLANKS and _is_blank(value, fields[name])):
                continue
            elif name not in ours and (name == key or body.get(name) in (None, "")):
                try:
                    ours[name] = readers[name](value)
                except ValidationError as error:
                    ours[name], errors[name] = None, error.messages
            else:
                rest[key] = value  # a second spelling of the same field
        for name in self._required:
            if name not in ours:
                errors = {name: fields[name].make_error("required").messages} | errors
        if errors:
            raise ValidationError(errors)
        return ours, rest

    @cached_property
    def _readers(self) -> dict[str, Callable[[Any], Any]]:
        """The steps that `deserialize` adds are half of a load's time, and only validators need them."""
        return {
            name: field.read if isinstance(field, Plain) and not field.validators else field.deserialize
            for name, field in self.fields.items()
        }

    @cached_property
    def _required(self) -> list[str]:
        return [name for name, field in self.fields.items() if field.required]


def _is_blank(value: str, field: Field[Any]) -> bool:
    """JavaScript's NaN is an unknown number, and JSON.stringify would have sent it as null."""
    return not isinstance(field, Text | Name if value else Text)


@lru_cache(maxsize=1024)
def _field_named(schema: Schema, key: str) -> str | None:
    plain = plain_name(key)
    return next(
        (name for name in schema.fields if plain_name(name) == plain or _ALIASES.get(plain) == name), None
    )


class Many(Plain[list[dict[str, Any]]]):
    """A list of objects, which may have been sent as a JSON string."""

    def __init__(self, schema: LenientSchema, **options: Any) -> None:
        super().__init__(**options)
        self.schema = schema

    def read(self, value: Any) -> list[dict[str, Any]]:
        try:
            items = unwrapped(value)
        except ValueError:
            items = None
        items = [items] if isinstance(items, dict) else items
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise ValidationError(f"must be a list of objects with {', '.join(self.schema.fields)}.")
        if len(items) > 2 * MAX_STEPS:
            raise ValidationError(f"has more than {2 * MAX_STEPS} entries.")
        loaded: list[dict[str, Any]] = []
        try:
            for item in items:
                loaded.append(self.schema.read(item)[0])
        except ValidationError as error:
            raise ValidationError({len(loaded): error.messages}) from None
        return loaded


class ModelCallSchema(LenientSchema):
    model = Name()
    provider = Name()
    input_tokens = Count(metadata={"description": "Includes cached tokens."})
    cached_tokens = Count()
    cache_write_tokens = Count()
    output_tokens = Count(metadata={"description": "Includes reasoning tokens."})
    reasoning_tokens = Count()
    cost_usd = Dollars()
    estimated = Raw(metadata={"description": "true if the counts are a guess."})

    def read(self, body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """A call copied from an n8n execution has its counts one level down."""
        if isinstance(counts := body.get("tokenUsage"), dict):
            body = counts | body
        elif isinstance(counts := body.get("tokenUsageEstimate"), dict):
            body = counts | body | {"estimated": True}
        return super().read(body)


def _severity(value: str) -> None:
    if value.lower() not in WORST_FIRST:
        raise ValidationError(f"must be one of {', '.join(WORST_FIRST)}.")


class FindingSchema(LenientSchema):
    kind = Name()
    severity = Name(
        validate=_severity, metadata={"description": "flagged, review (the default) or unchecked."}
    )
    message = Text()


def _evaluated(value: str) -> None:
    if not value or "{{" in value:
        raise ValidationError(
            "is blank or still holds {{ }}, so n8n did not fill it in. In the HTTP Request node, "
            "switch the body from Fixed to Expression."
        )


class RunSchema(LenientSchema):
    execution_id = Name(
        required=True,
        validate=_evaluated,
        error_messages={
            "required": "is missing. Add it to the HTTP Request node's body as {{{{ $execution.id }}}}, "
            "or paste the node from `flightlog workflow snippet`."
        },
    )
    session_id = Name()
    workflow_id = Name()
    workflow_name = Name()
    instance_url = Name()
    execution_mode = Name()
    node = Name()
    node_run = Count()
    node_output = Count()
    item_index = Count()
    question = Text()
    output = Text()
    error = Text()
    intermediate_steps = Raw(metadata={"description": "n8n's array as it is. Absent: not reported."})
    system_message = Text()
    context = Text()
    model = Name()
    model_calls = Many(ModelCallSchema())
    sent_at = Time()
    findings = Many(FindingSchema())
