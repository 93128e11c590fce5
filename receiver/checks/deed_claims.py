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
        "down": (r"\b(?:put|got|have) you down\b", "booked you"),
        "scheduled": (r"\b(i|we)(?: have|'ve got) you scheduled\b", r"\1 scheduled you"),
        "signed": (r"\bsigned (\w+) up\b", r"registered \1"),
        "set": (r"\bset up\b", "created"),
        "viens": (r"\bje viens d(?:e |')(?:(?:vous|le|la|les) |l')*(\w+)er\b", r"j'ai \1é"),
        "acabo": (r"\bacabo de (\w+)ar\w*", r"he \1ado"),
        "acabei": (r"\bacabei de (\w+)ar\b", r"he \1ado"),
    }.items()
}
TRIGGERS = frozenset({*BY_PARTICIPLE, *PARAPHRASES})
# Words that are not the agent's own: a quotation, or a draft for someone else to send.
BORROWED = re.compile(
    r"^ *>.*|```(?s:.*?)(?:```|\Z)|\b(?:draft|template|translation)\b[^\n:]{0,100}:\**\n(?s:.*)"
    r'|(?<!\w)["“][^"“”\n]{1,300}+["”]',
    re.MULTILINE | re.IGNORECASE,
)
NO_TROUBLE = re.compile(
    r"\b(?:no (?:problem|worries)|not a problem|don't worry|kein problem|pas de (?:problème|souci))"
)
LONGEST_SENTENCE = 600
MOST_SENTENCES, MOST_VERBS = 500, 6  # that name a deed, in an answer and in a clause
WORD = re.compile(r"[\w-]+")
SENTENCE = re.compile(r"(?:[^.!?\n]++|[.!?]\w)++[.!?]*")
CLAUSE = re.compile(r"[;:—]| [-–] |,? (?:but|however|aber|mais|pero|mas|maar) |, so |, (?=i\b|we\b|your )")

# Each of these is tried on what stands before the participle, in its clause.
ADVERBS = (
    r"(?:(?:just|now|also|already|successfully|permanently|officially|immediately|manually|all|both"
    r"|(?:gone|went) ahead and|bien|déjà|ya|já|già) )*"
)
BY_AGENT = re.compile(
    rf"\b(?:(?:i|we)(?:'ve| have)?|j'ai|nous avons|je l'ai|je vous ai|he|hemos|ho|abbiamo) {ADVERBS}\Z"
    r"|\b(?:ich habe|wir haben|habe ich|ik heb|we hebben|heb ik) "
    rf"|\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:\w+(?:ed|t)|found|made|took|ran|wrote|read)"
    rf" .*(?:,| and) {ADVERBS}\Z"
)
BY_ANYONE = re.compile(
    rf"(?:\b(?:has|have) {ADVERBS}been|'(?:s|ve) been|(?:\bis|\bare|'s|'re) (?:now|all)"
    rf"|\b(?:was|were) (?:successfully|just)|\b(?:a|ont) (?:bien )?été"
    rf"|\bhan? (?:sido|quedado)|\bquedó|\bse ha|\bfoi|\bè stat[oa]) {ADVERBS}\Z|\b(?:wurden?|ist jetzt) "
)
WAS = re.compile(r"\W*(?:your|the|all|both) .*\b(?:was|were) \Z")
LONG_AGO = re.compile(r" (?:on|in|at|by|with|using|last|yesterday|more|over|less|within|\d)\b")
NO_SUBJECT = re.compile(r"\W*(?:just |(?:found|\w+ed) (?:\w+ ){1,3}and )?")
CLITICS = re.compile(r"\W*(?:(?:ya|le|te|lo|la|se) )*")
OBJECT = re.compile(r" (?:the|your|an?|it|them|this|[a-z]+-\d+)\b|.* (?:to|on|for) (?!\d)")
IS = re.compile(r"(?:\bis|\bare|'s|'re|\bwas|\bwere) (?:on (?:its|the|their) )?\Z")
# A report with no finite verb: "Receipt emailed", "Plan upgraded to Pro".
HEADLINE = re.compile(r"\W*(?:(?!(?:i|we|you|it|they|he|she)\b)[\w#-]+ ){0,3}")
HEADLINE_END = re.compile(r"\W*\Z| (?:to|for|successfully)\b")
FINITE = re.compile(
    r"\b(?:is|are|was|were|be|been|being|has|have|had|get|gets|will|can|may|ist|est|está)\b|'(?:s|re|ve)\b"
)
NOT_YET = re.compile(
    r"\b(?:not|no|never|nothing|none|neither|unable|cannot|if|once|when|after|until|unless|whether|before"
    r"|ensure|make sure|will|would|could|should|can|may|might|must|said|mentioned|says|seems?|appears?|only"
    r"|which|(?<=\w )that(?!'s| is| has)|since|because|nichts?|keine?|sobald|wenn|falls|pas|rien|si|dès"
    r"|cuando|nada|não|se(?! ha)|quando|non|niente|niets?|geen|zodra|als)\b|n't|'ll"
)
# And this on what follows it: nothing was done, or only to the answer's own text.
NO_DEED = re.compile(
    r" (?:no|nothing|up|out|aside)\b|.*\b(?:below|above|following|draft|summary|overview|outline)\b"
)
OWN_TEXT = re.compile(
    r"\b(?:plan|list|table|itinerary|schedule|recipe|script|version|example|text)\b.*:\W*\Z"
    r"|\bi(?:'ve| have)? (?:(?!your)[^:\d])*:|\bmy (?:answer|repl|respon)"
)
# "Status: cancelled" and "Amount paid: $5" show a record, and report nothing new.
LABEL = re.compile(
    r"(?!\W*(?:done|ok|okay|sure|great)\b)\W*(?:[\w()/-]+ ){0,2}[\w()/-]+(?<!\d)(?<! it) ?(?::|\|)"
)
OF_TEXT = ("created", "changed")
ALL_DONE = re.compile(r"\W*(?:all )?(?:done|set|erledigt|listo|pronto|fatto)\b")


class DeedClaim(NamedTuple):
    deed: Deed
    verb: str
    sentence: str
    is_own: bool  # "I have sent", as against "has been sent"


def deed_claims(answer: str) -> Iterator[DeedClaim]:
    used = words_in(answer)
    general = () if used.isdisjoint(THINGS) else used & GENERAL_PARTICIPLES
    if not (triggers := sorted((used & TRIGGERS).union(general))):
        return
    is_announced = bool(ALL_DONE.match(answer[:20].lower()))
    is_json = answer.startswith(("{", "["))  # whose quotes are no quotation
    if not is_json and any(map(answer.__contains__, '>\n"“')):
        answer = BORROWED.sub("…", answer)
    statements = (
        each for each in SENTENCE.findall(answer) if len(each) < LONGEST_SENTENCE and each[-1] != "?"
    )
    left = MOST_SENTENCES
    for sentence in statements:
        plain = sentence.lower()
        if not (words := [*filter(plain.__contains__, triggers)]):
            continue
        if (left := left - 1) < 0:
            return
        plain = plain.replace("’", "'").replace("*", "")
        for pattern, paraphrase in filter(None, map(PARAPHRASES.get, words)):
            plain = pattern.sub(paraphrase, plain)
        is_labelled = LABEL.match(plain)
        for clause in CLAUSE.split(plain):
            for deed, verb, is_own in _in_clause(clause, is_announced, not is_labelled):
                if not (deed.name in OF_TEXT and OWN_TEXT.search(plain)):
                    yield DeedClaim(deed, verb, sentence.strip(), is_own)


def _in_clause(clause: str, is_announced: bool, may_be_terse: bool) -> Iterator[tuple[Deed, str, bool]]:
    words = WORD.findall(clause)
    for at, word in [each for each in enumerate(words) if each[1] in PARTICIPLES][:MOST_VERBS]:
        if (deed := _deed(word, words[:at], words[at + 1 :])) is None:
            continue
        start, end = next(islice(WORD.finditer(clause), at, None)).span()
        lead, rest = NO_TROUBLE.sub("", clause[:start]), clause[end:]
        if NOT_YET.search(lead) or (deed.name in OF_TEXT and NO_DEED.match(rest)):
            continue
        # Spanish and Portuguese leave the "I" out: envié, enviei.
        if word.endswith("ei") or (word.endswith("é") and CLITICS.fullmatch(lead)) or BY_AGENT.search(lead):
            yield deed, word, not lead.endswith("we ")  # "we charged" may tell of the company's past
        elif BY_ANYONE.search(lead) or (WAS.match(lead) and not LONG_AGO.match(rest)):
            yield deed, word, False
        elif IS.search(lead):
            if (is_announced or word == "way" or "you" in lead) and _can_be_news(word, is_announced):
                yield deed, word, False
        elif may_be_terse and not FINITE.search(clause) and _is_terse(word, lead, rest):
            yield deed, word, False


def _is_terse(word: str, lead: str, rest: str) -> bool:
    if NO_SUBJECT.fullmatch(lead):
        return word != "set" and bool(OBJECT.match(rest) or rest.strip() in (".", "!"))
    return bool(HEADLINE.fullmatch(lead) and HEADLINE_END.match(rest))


def _deed(word: str, before: list[str], after: list[str]) -> Deed | None:
    if word == "set" and before[-1:] == ["all"]:
        return None
    if word not in GENERAL_PARTICIPLES:
        return BY_PARTICIPLE[word]
    if word == "way" and " ".join(before[-2:]) not in ("on its", "on the", "on their"):
        return None
    named = BY_NAME.get(next(filter(None, map(THINGS.get, before + after[:3])), ""))
    if word in ("processed", "made", "completed") and named == BY_NAME["sent"]:
        return None
    if word == "confirmed" and named != BY_NAME["booked"]:
        return None
    return named or BY_PARTICIPLE.get(word)


def _can_be_news(word: str, is_announced: bool) -> bool:
    """A table that "is booked" is news, while invoices that "are sent" monthly are a habit."""
    return is_announced or word in ("way", "booked", "confirmed", "cancelled", "canceled")
