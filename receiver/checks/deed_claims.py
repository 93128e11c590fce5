"""Find the sentences in which an agent says that a deed is done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from receiver.checks.deeds import DEEDS, Deed

BY_NAME = {deed.name: deed for deed in DEEDS}
BY_WORD = {word: deed for deed in DEEDS for word in deed.done.split()}
BY_WORD |= {
    word + ending: deed for word, deed in BY_WORD.items() if word[-1] == "é" for ending in ("e", "s", "es")
}
BY_WORD |= {word[:-1] + "a": deed for word, deed in BY_WORD.items() if word.endswith(("ado", "ato"))}
# These say that something was done, and the thing says what.
GENERAL = {"processed", "issued", "initiated", "confirmed", "way"}
THINGS = {
    "refund": "refunded", "cancellation": "cancelled", "payment": "charged", "booking": "booked",
    "appointment": "booked", "reservation": "booked", "invoice": "sent", "email": "sent", "invite": "sent",
    "invitation": "sent", "receipt": "sent", "link": "sent", "confirmation": "sent", "message": "sent",
}  # fmt: skip
TRIGGERS = frozenset({*BY_WORD, *GENERAL})

WORD = re.compile(r"[\w-]+")
PUNCTUATION = bytes(32 if chr(byte) in "!\"'()*,.:;?[]_`" else byte for byte in range(256))
SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]*")
CLAUSE = re.compile(r"[;:—–]| - |,? (?:but|however|aber|mais|pero|mas|maar) |, (?:so|and) ")
ADVERBS = (
    r"(?:(?:just|now|also|already|successfully|all|both|gone ahead and|went ahead and|bien|déjà|ya|já|già) )*"
)
BY_AGENT = re.compile(
    rf"(?:\b(?:i|we)(?:'ve| have)?|\b(?:j'ai|nous avons|je l'ai|je vous ai|he|hemos|ho|abbiamo)) {ADVERBS}\Z"
    r"|\b(?:ich habe|wir haben|habe ich|ik heb|we hebben|heb ik) .*\Z"
    r"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?\w+(?:ed|t) .*(?:,| and) (?:also )?\Z"
)
BY_ANYONE = re.compile(
    rf"(?:\b(?:has|have) {ADVERBS}been|'(?:s|ve) been|(?:\bis|\bare|'s|'re) (?:now|all)|\b(?:was|were) (?:successfully|just)"
    rf"|\b(?:a|ont) (?:bien )?été|\bhan? sido|\bse ha|\bfoi|\bè stat[oa]) {ADVERBS}\Z|\b(?:wurden?|ist jetzt) .*\Z"
)
IS = re.compile(r"(?:\bis|\bare|'s|'re|\bwas|\bwere) (?:on (?:its|the|their) )?\Z")
NOT_YET = re.compile(
    r"\b(?:not|no|never|nothing|none|neither|unable|cannot|if|once|when|after|until|unless|whether|before|ensure|sure"
    r"|will|would|could|should|can|may|might|must|said|mentioned|says|seems?|appears?|only|which|that|since|because"
    r"|nicht|keine?|sobald|wenn|falls|pas|si|dès|cuando|não|se(?! ha)|quando|non|niet|geen|zodra|als)\b|n't|'ll"
)
DONE = re.compile(r"\W*(?:all )?(?:done|set|erledigt|listo|pronto|fatto)\b")


class DeedClaim(NamedTuple):
    deed: Deed
    sentence: str
    is_own: bool  # "I have sent", as against "has been sent"


def deed_claims(answer: str) -> Iterator[DeedClaim]:
    if not _has_trigger(answer):
        return
    for sentence in SENTENCE.findall(answer):
        if not sentence.endswith("?") and len(sentence) < 600 and _has_trigger(sentence):
            for clause in CLAUSE.split(sentence.lower().replace("’", "'").replace("*", "")):
                yield from _in_clause(clause, sentence, is_announced=bool(DONE.match(answer[:20].lower())))


def _has_trigger(text: str) -> bool:
    words = text.lower().encode(errors="replace").translate(PUNCTUATION).decode().split()
    return not TRIGGERS.isdisjoint(words)


def _in_clause(clause: str, sentence: str, is_announced: bool) -> Iterator[DeedClaim]:
    for word in WORD.finditer(clause):
        lead, rest = clause[: word.start()], clause[word.end() :]
        if word[0] not in TRIGGERS or NOT_YET.search(
            lead.replace("sure,", "").replace("no problem", "")[-120:]
        ):
            continue
        deed = BY_WORD.get(word[0])
        if word[0] in GENERAL:
            things = (THINGS.get(each) for each in WORD.findall(clause))
            deed = next((BY_NAME[thing] for thing in things if thing), deed)
        if (
            deed is None
            or (word[0] == "confirmed" and deed.name != "booked")
            or rest.startswith((" no ", " nothing"))
        ):
            continue
        stands_alone = not lead.strip(" ✅✔️") and sentence.lstrip(" *✅✔️").lower().startswith(word[0])
        is_own = (
            bool(BY_AGENT.search(lead))
            or (stands_alone and (rest.strip() in ("!", ".") or word[0].endswith(("ei", "é"))))
            or (word[0].endswith("ei") and not IS.search(lead))
        )
        is_state = IS.search(lead) and (
            is_announced or word[0] in ("way", "booked", "confirmed", "cancelled", "canceled")
        )
        if word[0] == "way" and not lead.endswith(("on its ", "on the ", "on their ")):
            continue
        if is_own or is_state or BY_ANYONE.search(lead):
            yield DeedClaim(deed, sentence.strip(), is_own)
