"""The quick search agrees with `in`."""

from hypothesis import given
from hypothesis import strategies as st

from receiver.needles import PIECE, Needles

WORDS = ["key", "key=", "y=", "private key", "é", "a"]


@given(st.lists(st.sampled_from([*WORDS, "KEY", "É", "\ud800", " ", "k", "="])).map("".join))
def test_it_finds_each_needle_in_any_case_even_inside_another(text):
    assert Needles(WORDS).within(text) == {word for word in WORDS if word in text.lower()}


def test_it_finds_a_needle_across_two_pieces():
    needles = Needles(["password"])
    for start in range(PIECE - 9, PIECE + 2):
        assert needles.within("." * start + "password" + "." * 20) == {"password"}
