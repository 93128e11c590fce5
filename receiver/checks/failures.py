"""Tell from a tool's result whether it failed, and why."""

import re
from collections.abc import Mapping

from receiver.checks.payload import DEEPEST, decoded
from receiver.run import ToolCall

FAILURE_TEXT = re.compile(
    r"""\s*(?:❌\s*)? (?:
        there\ was\ an\ error:\ | i\ don't\ know\ how\ to\ do\ that\.\s*\Z | \S+\ is\ not\ a\ valid\ tool,
      | (?:(?:fatal|tool|api|http|mcp|server|validation|unexpected|internal)\ )?
        (?:\w*error|\w*exception|fehler|erreur|errore?|erro|fout|ошибка) (?:\ ?\[?-?\d+\]?)? (?:\ ?[:!]|\.?\s*\Z|\ -\ )
      | \[error\] | error\ (?:while|when|during|executing|calling|fetching|sending|in\ )
      | an?\ (?:\w+\ )?error\ (?:has\ )?occurred | traceback\ \(most\ recent | failed(?::|\ to\ |\.?\s*\Z)
      | (?:\w+\ ){1,3}failed(?::|\ with\ (?:status|code|error|exit)|\.?\s*\Z) | (?:the\ )?request\ timed\ out
      | timeout\ of\ \d+ | socket\ hang\ up | (?:the\ )?connection\ (?:was\ )?(?:refused|aborted|reset|timed\ out)
      | the\ (?:resource\ you\ are\ requesting|service\ (?:is\ receiving\ too|refused|was\ not\ able))  # n8n's own
      | received\ tool\ input\ did\ not\ match | (?:invalid|incorrect|missing)\ (?:api\ key|credentials|required)
      | (?:relation|column|table)\ \S+\ does\ not\ exist | syntax\ error\ (?:at|in|near) | duplicate\ key\ value
      | (?:<\?xml[^>]*>\s*)? (?:<[\w:]*(?:envelope|body)[^>]*>\s*){0,2} <(?:\w+:)?(?:error|fault)(?:response)?[\ >]
      | (?:sorry,\ |oops[,!]\ )? something\ went\ wrong | (?-i:ER_[A-Z_]+): | er\ is\ een\ fout | une\ erreur\ (?:est|s')
      | (?:es\ ist\ )?ein\ fehler\ (?:ist\ )?auf | (?:ha\ ocurrido|se\ produjo)\ un\ error | ocorreu\ um\ erro
      | the\ workflow\ did\ not\ return | bad\ credentials | invalid\ (?:login|token) | authentication\ required
      | no\ se\ (?:pudo|ha\ podido)\ (?!encontrar) | não\ foi\ possível\ (?!encontrar) | impossib(?:le\ de|ile)\ (?!tro)
      | (?:unable\ to|could\ not|couldn't)\ (?!find) | (?:connect\ |getaddrinfo\ )?E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND)\b
      | (?:http(?:/[\d.]+)?|status(?:\ code)?:?)\ [45]\d\d\b | [45]\d\d\ -\ ["{]
      | (?:<!doctype.{0,200}?|<html.{0,200}?)?(?:<title>)? (?:[45]\d\d[\ :-]{1,3})?
        (?:bad\ request|unauthori[sz]ed|forbidden|too\ many\ requests|internal\ server\ error|bad\ gateway
          |service\ unavailable|gateway\ time-?out|(?:permission|access)\ denied|rate\ limit\ exceeded
          |(?<=\d.)not\ found) \s*(?:[.:<-]|\Z)
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
ERROR_FIELDS = ("error", "errors", "errormessage", "errorcode", "errmsg", "err", "exception", "fault")
FALSE_IF_FAILED = (
    "ok", "success", "successful", "succeeded", "issuccess", "erfolg", "exito", "succes", "sucesso",
    "successo",
)  # fmt: skip
STATUS_FIELDS = (
    "statuscode", "httpstatus", "httpcode", "httpstatuscode", "status", "code", "cod", "statut", "estado",
    "stato",
)  # fmt: skip
BAD_STATUS = re.compile(
    r"(?:\w+_)?error|erreur|errore?|erro|fehler|over_\w+_limit|request_denied|invalid_\w+"
)
NO_ERROR = {"", "0", "none", "null", "false", "ok", "no error", "success", "n/a"}
WRAPPERS = ("response", "result", "output", "body", "data", "json", "content", "text", "message")
VERDICTS = {*ERROR_FIELDS, *FALSE_IF_FAILED, *STATUS_FIELDS, "iserror", "detail"}
# A result with nothing but these reports on the call. One with more is a record, such as a payment that failed.
ENVELOPE = {
    *VERDICTS, *WRAPPERS, "type", "title", "detail", "details",
    "reason", "description", "headers", "statusmessage", "statustext", "name", "stack", "timestamp", "path",
    "requestid", "traceid", "instance", "retryafter", "jsonrpc", "errordescription", "documentationurl", "moreinfo",
    "msg", "meta", "hint", "mensaje", "mensagem", "messaggio", "meldung",
}  # fmt: skip


def has_failed(call: ToolCall) -> bool | None:
    """None for an empty result, behind which Agent 1.x and 2.x hide a failed HTTP request."""
    if call.failed or not call.observation.strip():
        return call.failed
    return failure_in(call.observation) is not None


def failure_in(result: object, depth: int = DEEPEST) -> str | None:
    """The reason that a result gives for failing, or None."""
    result = decoded(result)
    while depth and isinstance(result, list) and len(result) == 1:
        result, depth = decoded(result[0]), depth - 1
    if isinstance(result, str):
        return result if FAILURE_TEXT.match(result[:400]) else None
    if depth and isinstance(result, dict) and len(result) <= 20:
        names = "\n".join(result).lower().replace("_", "").split("\n")
        if len(names) == len(result) and not ENVELOPE.isdisjoint(names):
            return _in_object(dict(zip(names, result.values(), strict=True)), depth)
    elif depth and isinstance(result, list) and _is_one_report(result):
        reasons = [failure_in(item, depth - 1) for item in result]
        return reasons[0] if None not in reasons else None
    return None


def _is_one_report(items: list[object]) -> bool:
    """Several rows that each have an error are a log, unless they have little else."""
    return 0 < len(items) <= 10 and all(isinstance(item, dict) and len(item) <= 2 for item in items)


def _in_object(fields: Mapping[str, object], depth: int) -> str | None:
    if not VERDICTS.isdisjoint(fields) and (said := _says_it_failed(fields)) is not None:
        return _reason(fields) if said else None
    if ENVELOPE.issuperset(fields):
        for name in filter(fields.__contains__, WRAPPERS):
            if (reason := failure_in(fields[name], depth - 1)) is not None:
                return reason
    return None


def _says_it_failed(fields: Mapping[str, object]) -> bool | None:
    """None where it says neither that, nor that it succeeded."""
    flags = [fields.get(name) for name in FALSE_IF_FAILED]
    if fields.get("iserror") is True or any(flag is False or flag == "false" for flag in flags):
        return True
    if any(flag is True for flag in flags):
        return False
    match fields.get("detail"):
        case [{"loc": _, "msg": _}, *_]:  # FastAPI's refusal
            return True
    others = len(fields.keys() - ENVELOPE)
    errors = [name for name in ERROR_FIELDS if _is_an_error(fields.get(name), name)]
    if (
        errors
        and others <= (3 if errors[0] == "error" else 1)
        and not (errors == ["errors"] and _has_data(fields))
    ):
        return True
    if any(_is_bad_status(fields.get(name), name, others) for name in STATUS_FIELDS):
        return True
    return None


def _is_an_error(value: object, name: str) -> bool:
    if isinstance(value, str):
        return value.strip().lower() not in NO_ERROR
    if isinstance(value, dict):
        return any(value.values())
    is_a_measure = name in ("errors", "error", "err") and type(value) in (int, float)  # "errors": 3
    return bool(value) and (not is_a_measure or value in range(400, 600))


def _has_data(fields: Mapping[str, object]) -> bool:
    """GraphQL gives errors beside whatever it could still fetch."""
    data = fields.get("data")
    return any(data.values()) if isinstance(data, dict) else bool(data)


def _is_bad_status(value: object, name: str, others: int) -> bool:
    if not isinstance(value, str | int):
        return False
    status = str(value).lower()
    if len(status) == 3 and status.isdigit():
        return status[0] in "45" and others <= (0 if name == "code" else 1)
    if BAD_STATUS.fullmatch(status):
        return others <= 1
    return status in ("failed", "failure", "fail", "rejected", "denied") and not others


def _reason(value: object, depth: int = DEEPEST) -> str:
    """The most telling text in a failed result."""
    if isinstance(value, list) and value and depth:
        return _reason(value[0], depth - 1)
    if isinstance(value, dict) and depth:
        names = (*ERROR_FIELDS, "message", "msg", "detail", "reason", *WRAPPERS, "title", *STATUS_FIELDS)
        return next((reason for name in names if (reason := _reason(value.get(name), depth - 1))), "")
    return str(value) if type(value) in (str, int) else ""
