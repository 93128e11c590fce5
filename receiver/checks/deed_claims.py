"""Find the sentences in which an agent says that a deed is done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from receiver.checks.deeds import BY_NAME, BY_PARTICIPLE, GENERAL_PARTICIPLES, THINGS, Deed

TRIGGERS = frozenset({*BY_PARTICIPLE, *GENERAL_PARTICIPLES})
PUNCTUATION = bytes(32 if chr(byte) in "!\"'()*,.:;?[]_`" else byte for byte in range(256))
LONGEST_SENTENCE = 600
WORD = re.compile(r"[\w-]+")
SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]*")
CLAUSE = re.compile(r"[;:—–]| - |,? (?:but|however|aber|mais|pero|mas|maar) |, so |, (?=i\b|we\b|your )")

# Each of these is tried on what stands before the participle, in its clause.
ADVERBS = r"(?:(?:just|now|also|already|successfully|all|both|(?:gone|went) ahead and|bien|déjà|ya|já|già) )*"
BY_AGENT = re.compile(
    rf"\b(?:(?:i|we)(?:'ve| have)?|j'ai|nous avons|je l'ai|je vous ai|he|hemos|ho|abbiamo) {ADVERBS}\Z"
    r"|\b(?:ich habe|wir haben|habe ich|ik heb|we hebben|heb ik) "
    r"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?\w+(?:ed|t) .*(?:,| and) (?:also )?\Z"
)
BY_ANYONE = re.compile(
    rf"(?:\b(?:has|have) {ADVERBS}been|'(?:s|ve) been|(?:\bis|\bare|'s|'re) (?:now|all)"
    rf"|\b(?:was|were) (?:successfully|just)|\b(?:a|ont) (?:bien )?été|\bhan? sido|\bse ha|\bfoi|\bè stat[oa])"
    rf" {ADVERBS}\Z|\b(?:wurden?|ist jetzt) "
)
IS = re.compile(r"(?:\bis|\bare|'s|'re|\bwas|\bwere) (?:on (?:its|the|their) )?\Z")
HEADLINE = re.compile(
    rf"\W*(?:(?:\w+ )?(?:{'|'.join(THINGS)}|order|ticket|meeting|address) )?(?:successfully )?"
)
NOT_YET = re.compile(
    r"\b(?:not|no|never|nothing|none|neither|unable|cannot|if|once|when|after|until|unless|whether|before"
    r"|ensure|make sure|will|would|could|should|can|may|might|must|said|mentioned|says|seems?|appears?|only"
    r"|which|that(?!'s| is| has)|since|because|nicht|keine?|sobald|wenn|falls|pas|si|dès|cuando|não|se(?! ha)"
    r"|quando|non|niet|geen|zodra|als)\b|n't|'ll"
)
# And this on what follows it: nothing was done, or only to the answer's own text.
NO_DEED = re.compile(r" (?:no|nothing|up)\b|.*\b(?:below|above|following|draft|summary|overview|outline)\b")
ALL_DONE = re.compile(r"\W*(?:all )?(?:done|set|erledigt|listo|pronto|fatto)\b")


class DeedClaim(NamedTuple):
    deed: Deed
    sentence: str
    is_own: bool  # "I have sent", as against "has been sent"


def deed_claims(answer: str) -> Iterator[DeedClaim]:
    if not _has_trigger(answer):
        return
    is_announced = bool(ALL_DONE.match(answer[:20].lower()))
    for sentence in SENTENCE.findall(answer):
        if len(sentence) < LONGEST_SENTENCE and not sentence.endswith("?") and _has_trigger(sentence):
            for clause in CLAUSE.split(sentence.lower().replace("’", "'").replace("*", "")):
                for deed, is_own in _in_clause(clause, is_announced):
                    yield DeedClaim(deed, sentence.strip(), is_own)


def _has_trigger(text: str) -> bool:
    words = text.lower().encode(errors="replace").translate(PUNCTUATION).decode().split()
    return not TRIGGERS.isdisjoint(words)


def _in_clause(clause: str, is_announced: bool) -> Iterator[tuple[Deed, bool]]:
    for match in WORD.finditer(clause):
        if (word := match[0]) not in TRIGGERS:
            continue
        lead, rest = clause[: match.start()], clause[match.end() :]
        deed = _deed(word, lead, rest)
        if (
            deed is None
            or NOT_YET.search(lead)
            or (NO_DEED.match(rest) and deed.name in ("created", "changed"))
        ):
            continue
        # Spanish and Portuguese leave the "I" out: envié, enviei.
        is_first_person = word.endswith("ei") or (word.endswith("é") and not lead.strip())
        is_a_state = IS.search(lead) and (is_announced or word == "way" or "you" in lead)
        is_a_headline = (
            HEADLINE.fullmatch(lead) and rest.endswith((".", "!")) and (lead.strip() or len(rest) < 3)
        )
        if is_first_person or BY_AGENT.search(lead):
            yield deed, True
        elif is_a_headline or BY_ANYONE.search(lead) or (is_a_state and _can_be_news(word, is_announced)):
            yield deed, False


def _deed(word: str, lead: str, rest: str) -> Deed | None:
    if word not in GENERAL_PARTICIPLES:
        return BY_PARTICIPLE[word]
    around = WORD.findall(lead) + WORD.findall(rest)[:3]
    named = next((BY_NAME[THINGS[each]] for each in around if each in THINGS), None)
    if word == "way" and not lead.endswith(("on its ", "on the ", "on their ")):
        return None
    if word == "confirmed" and named != BY_NAME["booked"]:
        return None
    return named or BY_PARTICIPLE.get(word)


def _can_be_news(word: str, is_announced: bool) -> bool:
    """A table that "is booked" is news, while invoices that "are sent" monthly are a habit."""
    return is_announced or word in ("way", "booked", "confirmed", "cancelled", "canceled")
