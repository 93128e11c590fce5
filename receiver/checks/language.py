"""The words of a text, and which of the languages that the checks know it is in."""

import re
import string
from functools import lru_cache

COMMON_WORDS = {
    "en": "the is are was you your and of to for with have has it this that there we i will not in on at a",
    "de": "der die das ist sind sie ihr ihre und für mit ich wir nicht ein eine es gibt haben hat noch den in",
    "fr": "le la les est sont vous votre vos et pour avec je nous pas une il des du dans avez reste de en a",
    "es": "el la los las es son su sus tu y para con hay una del tienes tiene quedan está por de en que a",
    "pt": "o os as é são seu sua você e para com há uma do da tem não em está restam de que a",
    "it": "il la lo gli le è sono tuo tua e per con ci una del della hai ha non di che in a",
    "nl": "de het een is zijn je uw u en voor met ik wij niet er van heeft hebt nog in",
}
WORDS = {language: frozenset(words.split()) for language, words in COMMON_WORDS.items()}
SAMPLE = 600
NOT_IN_WORDS = (string.punctuation.replace("-", "") + string.digits).encode()
BLANKED = bytes.maketrans(NOT_IN_WORDS, b" " * len(NOT_IN_WORDS))
OTHER_MARKS = re.compile("[\u00a0¡«»¿\u2000-\u206f]")


@lru_cache(maxsize=1)  # two checks ask about the answer in turn
def words_in(text: str) -> frozenset[str]:
    """In lower case. A regular expression takes five times as long."""
    text = text if text.isascii() else OTHER_MARKS.sub(" ", text)
    return frozenset(text.lower().encode(errors="replace").translate(BLANKED).decode().split())


def language_of(text: str) -> str:
    """English, unless another language has more of its common words at the start of the text."""
    words = set(text[:SAMPLE].lower().split())
    return max(WORDS, key=lambda language: len(WORDS[language] & words))
