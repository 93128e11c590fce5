"""Look for many fixed strings in one pass, which is what spares most texts the slower patterns."""

from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick, Implementation

# Characters at a time, so that a text of nothing but needles takes no more memory than any other.
PIECE = 1 << 16


class Needles:
    """Give them in lower case. They are found in any."""

    def __init__(self, needles: Iterable[str]) -> None:
        needles = list(needles)
        self._find = AhoCorasick(needles, implementation=Implementation.DFA).find_matches_as_strings
        self._reach = PIECE + max(map(len, needles))

    def within(self, text: str) -> set[str]:
        found: set[str] = set()
        for start in range(0, len(text), PIECE):
            piece = text[start : start + self._reach].lower().encode(errors="replace").decode()
            found.update(self._find(piece, overlapping=True))
        return found
