"""Find the sentences in which an agent says that a deed is done."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from receiver.checks.deeds import BY_NAME, BY_PARTICIPLE, GENERAL_PARTICIPLES, THINGS, Deed
from receiver.checks.language import words_in

PARTICIPLES = frozenset({*BY_PARTICIPLE, *GENERAL_PARTICIPLES})
# Other ways of saying it, by a word that they hold: the pattern, and the plain way.
PARAPHRASES = {
    word: (re.compile(pattern), plain)
    for word, (pattern, plain) in {
        "went": (r"\bwent out\b", "was just sent"),
        "gone": (r"\b(ha(?:s|ve)) gone out\b", r"\1 been sent"),
        "hold": (r"\bput ((?:\w+ ){0,4})on hold\b", r"reserved \1"),
        "signed": (r"\bsigned (\w+) up\b", r"registered \1"),
        "set": (r"\bset up\b", "created"),
        "viens": (r"\bje viens d(?:e |')(?:(?:vous|le|la|les) |l')*(\w+)er\b", r"j'ai \1é"),
        "acabo": (r"\bacabo de (\w+)ar\w*", r"he \1ado"),
        "acabei": (r"\bacabei de (\w+)ar\b", r"he \1ado"),
    }.items()
}
TRIGGERS = frozenset({*PARTICIPLES, *PARAPHRASES})
# Text that the agent wrote for someone else to send.
DRAFT = re.compile(
    r"^ *>.*|```(?s:.*?)(?:```|\Z)|\b(?:draft|template|translation)\b[^\n:]{0,100}:\**\n(?s:.*)", re.M | re.I
)
NO_TROUBLE = re.compile(
    r"\b(?:no (?:problem|worries)|not a problem|don't worry|kein problem|pas de (?:problème|souci))"
)
LONGEST_SENTENCE = 600
WORD = re.compile(r"[\w-]+")
SENTENCE = re.compile(r"(?:[^.!?\n]++|[.!?](?=\w))++[.!?]*")
CLAUSE = re.compile(r"[;:—]| [-–] |,? (?:but|however|aber|mais|pero|mas|maar) |, so |, (?=i\b|we\b|your )")

# Each of these is tried on what stands before the participle, in its clause.
ADVERBS = r"(?:(?:just|now|also|already|successfully|all|both|(?:gone|went) ahead and|bien|déjà|ya|já|già) )*"
BY_AGENT = re.compile(
    rf"\b(?:(?:i|we)(?:'ve| have)?|j'ai|nous avons|je l'ai|je vous ai|he|hemos|ho|abbiamo) {ADVERBS}\Z"
    r"|\b(?:ich habe|wir haben|habe ich|ik heb|we hebben|heb ik) "
    r"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?\w+(?:ed|t) .*(?:,| and) (?:also )?\Z"
)
BY_ANYONE = re.compile(
    rf"(?:\b(?:has|have) {ADVERBS}been|'(?:s|ve) been|(?:\bis|\bare|'s|'re) (?:now|all)"
    rf"|\b(?:was|were) (?:successfully|just)|\b(?:a|ont) (?:bien )?été"
    rf"|\bhan? (?:sido|quedado)|\bquedó|\bse ha|\bfoi|\bè stat[oa]) {ADVERBS}\Z|\b(?:wurden?|ist jetzt) "
)
WAS = re.compile(r"\W*your .*\b(?:was|were) \Z")
LONG_AGO = re.compile(r" (?:on|in|at|by|with|using|last|yesterday|more|over|less|within|\d)\b")
NO_SUBJECT = re.compile(r" (?:the|your|an?|it|them|this|[a-z]+-\d+)\b")
IS = re.compile(r"(?:\bis|\bare|'s|'re|\bwas|\bwere) (?:on (?:its|the|their) )?\Z")
HEADLINE = re.compile(
    rf"\W*(?:(?:\w+ )?(?:{'|'.join(THINGS)}|order|ticket|meeting|address|reminder|message|task|event) )?"
    r"(?:successfully )?"
)
NOT_YET = re.compile(
    r"\b(?:not|no|never|nothing|none|neither|unable|cannot|if|once|when|after|until|unless|whether|before"
    r"|ensure|make sure|will|would|could|should|can|may|might|must|said|mentioned|says|seems?|appears?|only"
    r"|which|that(?!'s| is| has)|since|because|nicht|keine?|sobald|wenn|falls|pas|si|dès|cuando|não|se(?! ha)"
    r"|quando|non|niet|geen|zodra|als)\b|n't|'ll"
)
# And this on what follows it: nothing was done, or only to the answer's own text.
NO_DEED = re.compile(
    r" (?:no|nothing|up|out|aside)\b|.*\b(?:below|above|following|draft|summary|overview|outline)\b"
)
OWN_TEXT = re.compile(
    r"\b(?:plan|list|table|itinerary|schedule|recipe|script|version|example|text)\b.*:\W*\Z"
)
OF_TEXT = ("created", "changed")
ALL_DONE = re.compile(r"\W*(?:all )?(?:done|set|erledigt|listo|pronto|fatto)\b")


class DeedClaim(NamedTuple):
    deed: Deed
    verb: str
    sentence: str
    is_own: bool  # "I have sent", as against "has been sent"


def deed_claims(answer: str) -> Iterator[DeedClaim]:
    if not (triggers := sorted(TRIGGERS.intersection(words_in(answer)))):
        return
    is_announced = bool(ALL_DONE.match(answer[:20].lower()))
    if ">" in answer or "\n" in answer:
        answer = DRAFT.sub("", answer)
    for sentence in SENTENCE.findall(answer):
        if len(sentence) >= LONGEST_SENTENCE or sentence.endswith("?"):
            continue
        plain = sentence.lower()
        if not (words := [*filter(plain.__contains__, triggers)]):
            continue
        plain = plain.replace("’", "'").replace("*", "")
        for pattern, paraphrase in filter(None, map(PARAPHRASES.get, words)):
            plain = pattern.sub(paraphrase, plain)
        for index, clause in enumerate(CLAUSE.split(plain)):
            for deed, verb, is_own in _in_clause(clause, is_announced, is_first=not index):
                if not (deed.name in OF_TEXT and OWN_TEXT.search(plain)):
                    yield DeedClaim(deed, verb, sentence.strip(), is_own)


def _in_clause(clause: str, is_announced: bool, is_first: bool) -> Iterator[tuple[Deed, str, bool]]:
    words = WORD.findall(clause)
    for at, word in enumerate(words):
        if word not in PARTICIPLES or (deed := _deed(word, words[:at], words[at + 1 :])) is None:
            continue
        start, end = next(islice(WORD.finditer(clause), at, None)).span()
        lead, rest = NO_TROUBLE.sub("", clause[:start]), clause[end:]
        if NOT_YET.search(lead) or (deed.name in OF_TEXT and NO_DEED.match(rest)):
            continue
        # Spanish and Portuguese leave the "I" out: envié, enviei. So does a terse report: "Deleted the row."
        is_first_person = word.endswith("ei") or (word.endswith("é") and not lead.strip())
        has_a_subject = any(map(str.isalpha, lead))
        is_terse = is_first and word != "set" and not has_a_subject and NO_SUBJECT.match(rest)
        is_a_state = IS.search(lead) and (is_announced or word == "way" or "you" in lead)
        is_a_headline = HEADLINE.fullmatch(lead) and (
            (has_a_subject and rest.startswith((" for ", " to ")))
            or (rest.endswith((".", "!")) and (has_a_subject or len(rest) < 3))
        )
        if is_first_person or is_terse or BY_AGENT.search(lead):
            yield deed, word, True
        elif (
            is_a_headline
            or BY_ANYONE.search(lead)
            or (WAS.match(lead) and not LONG_AGO.match(rest))
            or (is_a_state and _can_be_news(word, is_announced))
        ):
            yield deed, word, False


def _deed(word: str, before: list[str], after: list[str]) -> Deed | None:
    if word == "set" and before[-1:] == ["all"]:
        return None
    if word not in GENERAL_PARTICIPLES:
        return BY_PARTICIPLE[word]
    if word == "way" and " ".join(before[-2:]) not in ("on its", "on the", "on their"):
        return None
    named = BY_NAME.get(next(filter(None, map(THINGS.get, before + after[:3])), ""))
    if word == "confirmed" and named != BY_NAME["booked"]:
        return None
    return named or BY_PARTICIPLE.get(word)


def _can_be_news(word: str, is_announced: bool) -> bool:
    """A table that "is booked" is news, while invoices that "are sent" monthly are a habit."""
    return is_announced or word in ("way", "booked", "confirmed", "cancelled", "canceled")
