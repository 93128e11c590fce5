"""Takes secrets out of text before anything else sees it. Ordinary ids and numbers stay."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from receiver.jsontext import dump, is_json, parse, storable
from receiver.needles import Needles
from receiver.run import Finding, Run, ToolCall

MASK = "[masked]"

# The end of a name under which a secret is kept. A page token is an ordinary id; max_tokens does not end so.
_PASSWORD = r"pass(?:word|wort|wd|phrase|code)|pwd"
_NAME = (
    rf"{_PASSWORD}|secret|authorization|cookie|credentials?"
    r"|(?:api|access|secret|private|encryption|subscription|account)[-_ ]?key"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!sync)token"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME})(?:[-_ ]?(?:hash|confirm|confirmation)|\d)?\Z", re.I)
_PASSWORD_NAME = re.compile(_PASSWORD, re.I)
_NAME_HINTS = (
    "passw",
    "passph",
    "passco",
    "pwd",
    "secret",
    "authoriz",
    "cookie",
    "credential",
    "key",
    "token",
)

_LABELLED = re.compile(
    rf"""(?P<name>{_NAME})(?:\\*["']|\]|\*\*)?(?P<mark>[ \t]{{0,8}}[:=](?:\*\*)?[ \t]{{0,8}}|[ ]is:?[ ])
    (?:(?P<quote>\\{{0,7}}["'`])(?P<quoted>(?>(?:(?!(?P=quote))(?:\\.|[^\n])){{1,500}}))(?=(?P=quote))
      |(?P<scheme>(?:bearer|basic|token|bot)[ ])?(?P<bare>[^\s"'`&,;<>\\]++))""",
    re.I | re.X,
)
# Where there is none of these, which are quick to look for, _LABELLED need not crawl through a large result.
_LABEL_ENDS = {
    hint: re.compile(rf"""{hint}[a-z]{{0,5}}[\\"'\]*]*+(?:[ \t]{{0,8}}[:=]| is)""") for hint in _NAME_HINTS
}
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_JSON_MEMBER = re.compile(
    rf"({_STRING})(?:(\s*+:\s*+)({_STRING}|-?\d[\d.eE+-]*+|\[\s*+(?:{_STRING}\s*+,?\s*+)++\])?)?", re.S
)


def _mask_bearer(match: re.Match[str]) -> str:
    secret = match["secret"]
    is_word = secret.isalpha() and secret[1:].islower() and len(secret) < 16  # "bearer bonds"
    return match[0] if is_word else _mask_secret(match)


def _mask_basic(match: re.Match[str]) -> str:
    with suppress(ValueError):
        if ":" in base64.b64decode(match["secret"]).decode("ascii"):
            return _mask_secret(match)
    return match[0]


def _mask_secret(match: re.Match[str]) -> str:
    return (
        match.string[match.start() : match.start("secret")]
        + MASK
        + match.string[match.end("secret") : match.end()]
    )


def _prefixed(prefix: str, rest: str) -> re.Pattern[str]:
    # The literal comes first so that the search can skip ahead; only then is the edge checked.
    return re.compile(rf"(?P<secret>{prefix}(?<![A-Za-z0-9+/_-]{prefix}){rest})")


# Secrets that are known by their look: the lower-case hint that must be in the text, the pattern, the action.
_SHAPES: list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    (
        "bearer",
        re.compile(r"(?i:bearer)[ ]{1,4}(?P<secret>[\w~+/=-][\w.~+/=|:-]{3,}(?<![.:]))"),
        _mask_bearer,
    ),
    ("basic ", re.compile(r"(?i:basic) (?P<secret>[A-Za-z0-9+/]{6,}={0,2})"), _mask_basic),
    (
        "private key",
        re.compile(r'-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<secret>[^"]+?)(?=-----|"|\Z)'),
        _mask_secret,
    ),
    ("://", re.compile(r"://[^\s:/@\"]{0,200}+:(?P<secret>[^\s/\"]{1,200})@"), _mask_secret),
    ("key=", re.compile(r"[?&]key=(?P<secret>[\w-]{20,})"), _mask_secret),
    ("/api/webhooks/", re.compile(r"/api/webhooks/\d+/(?P<secret>[\w-]{20,})"), _mask_secret),
    ("hooks.slack.com", re.compile(r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"), _mask_secret),
    (":aa", re.compile(r":(?<=\d{8}:)(?P<secret>AA[\w-]{30,})"), _mask_secret),  # Telegram
    *(
        (prefix.lower(), _prefixed(prefix, rest), _mask_secret)
        for prefix, rest in [
            ("eyJ", r"[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+"),  # a JSON Web Token
            ("sk-", r"[\w-]{20,}"),
            ("sk_", r"(?:live|test)_\w{8,}"),
            ("rk_live_", r"\w{8,}"),
            ("gsk_", r"\w{20,}"),
            ("whsec_", r"[\w+/=]{16,}"),
            ("xox", r"[abeprs]-[\w-]{10,}"),
            ("ghp_", r"\w{20,}"),
            ("gho_", r"\w{20,}"),
            ("ghs_", r"\w{20,}"),
            ("github_pat_", r"\w{20,}"),
            ("glpat-", r"[\w-]{20,}"),
            ("AKIA", r"[A-Z0-9]{16}(?![\w+/])"),
            ("AIza", r"[\w-]{35}(?![\w+/])"),
            ("ya29", r"\.[\w.-]{20,}"),
            ("flk_", r"[\w-]{30,}"),  # our own keys
        ]
    ),
]
_HINTS = Needles((*_NAME_HINTS, *(hint for hint, _, _ in _SHAPES)))


def mask_run(run: Run) -> Run:
    calls = run.tool_calls or ()
    texts = {
        "question": run.question,
        "output": run.output,
        "error": run.error,
        "system_message": run.system_message,
        "context": run.context,
        "metadata": run.metadata,
    }
    everything = [*filter(None, texts.values()), *(finding.message for finding in run.own_findings)]
    for call in calls:
        everything += call.input, call.observation
    if not _HINTS.within("\n".join(everything)):
        return run
    masked = replace(
        run, own_findings=[Finding(f.kind, f.severity, _mask(f.message)) for f in run.own_findings]
    )
    for name, text in texts.items():
        setattr(masked, name, text and _mask(text))
    if calls:
        masked.tool_calls = [
            ToolCall(c.tool, _mask(c.input), _mask(c.observation), c.failed, c.duration_ms) for c in calls
        ]
    return masked


def mask(text: str) -> str:
    """JSON stays JSON, also inside a string, and all but its secrets stays as it was written."""
    return _mask(storable(text))


def _mask(text: str, depth: int = 0) -> str:
    if not (hints := _HINTS.within(text)):
        return text
    if depth < 10 and is_json(text):
        return _mask_json(text, depth)
    for hint, shape, action in _SHAPES:
        if hint in hints:
            text = shape.sub(action, text)
    lower = text.lower()
    if any(_LABEL_ENDS[hint].search(lower) for hint in hints if hint in _LABEL_ENDS):
        text = _LABELLED.sub(_mask_labelled, text)
    return text


def _mask_json(text: str, depth: int) -> str:
    named = ""  # n8n lists headers as {"name": "X-API-Key", "value": "..."}

    def inside(string: str) -> str:
        if not _HINTS.within(string):
            return string
        plain = parse(string)
        masked = _mask(plain, depth + 1)
        return string if masked == plain else dump(masked)

    def member(match: re.Match[str]) -> str:
        nonlocal named
        key, colon, value = match.groups("")
        name = named if key == '"value"' else key[1:-1]
        named = value[1:-1] if key in ('"name"', '"key"') else ""
        if value and _SECRET_NAME.search(name[-40:]) and _may_be_secret(name, value):
            value = f'["{MASK}"]' if value[0] == "[" else f'"{MASK}"'
        elif value.startswith(('"', "[")):
            value = re.sub(_STRING, lambda string: inside(string[0]), value, flags=re.S)
        return inside(key) + colon + value

    return _JSON_MEMBER.sub(member, text)


def _may_be_secret(name: str, value: str) -> bool:
    """A short number is a count or a price ("per token: 0.002"), unless it is a password."""
    is_number = len(value) < 12 and not value.strip("0123456789.-$€£%")
    return value not in ('""', MASK) and (not is_number or _PASSWORD_NAME.search(name) is not None)


def _mask_labelled(match: re.Match[str]) -> str:
    """A secret in prose, a header, a query string or broken JSON."""
    group = "quoted" if match["quote"] else "bare"
    value, mark = match[group], match["mark"].strip()
    if group == "bare":
        value = value.rstrip(".)}")
        # "Reset your password: open Settings" holds none, but "Password: swordfish" on its own line does.
        is_word = value.replace("-", "").rstrip("!?:").isalpha() and value[1:] == value[1:].lower()
        end = match.start(group) + len(value)
        ends_line = match.string[end : end + 1] in "\r\n"
        if is_word and mark != "=" and not match["scheme"] and (mark.startswith("is") or not ends_line):
            return match[0]
    if (
        not value
        or value.startswith((MASK, "{", "http://", "https://"))
        or not _may_be_secret(match["name"], value)
    ):
        return match[0]
    start = match.start(group) - match.start()
    return match[0][:start] + MASK + match[0][start + len(value) :]
