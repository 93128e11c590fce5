import pytest
from hypothesis import given
from hypothesis import strategies as st

from receiver.channels.privacy import around, brief


@pytest.mark.parametrize(
    ("private", "mask"),
    [
        ("jo.o'neil+shop@mail.example.org", "[e-mail]"),
        ("zoë@bücher.example", "[e-mail]"),
        ("07700900123@sms.example", "[e-mail]"),
        ("+44 20 7946 0958", "[phone]"),
        ("+1 (202) 555-0134", "[phone]"),
        ("(202) 555-0134", "[phone]"),
        ("202.555.0134", "[phone]"),
        ("2025550134", "[phone]"),
        ("555-0134", "[phone]"),
        ("030/23125 000", "[phone]"),
        ("01 99 00 12 34", "[phone]"),
        ("０９０-１２３４-５６７８", "[phone]"),
        ("4111 1111 1111 1111", "[card]"),
        ("4111-1111-1111-1111", "[card]"),
        ("4111111111111111", "[card]"),
        ("3782 822463 10005", "[card]"),
        ("4111 1111 1111 1111 12/28", "[number]"),
        ("4111 1111 1111 1112", "[number]"),
    ],
)
def test_contact_and_card_details_are_masked(private, mask):
    assert brief(f"Use {private}, please.", 100) == f"Use {mask}, please."


@pytest.mark.parametrize(
    "ordinary",
    [
        "$1,234,567.89",
        "1.234.567.890 €",
        "12345678.90",
        "3.14159265",
        "2027-01-02 09:30",
        "02/01/2027 - 09/01/2027",
        "2023-2024",
        "order A-1042",
        "ORD-2024-000123",
        "1Z999AA10123456784",
        "order 1234567890123456",
        "12000000",
    ],
)
def test_amounts_dates_and_ids_are_left_alone(ordinary):
    assert brief(ordinary, 100) == ordinary


@given(st.integers(0, 60), st.sampled_from(["4111 1111 1111 1111", "+44 20 7946 0958", "j1o@shop1.example"]))
def test_no_cut_leaves_a_piece_of_something_private(distance, private):
    filler = "," * distance
    text = f"{private},{filler} $ {filler},{private}"
    place = text.index("$")
    assert not any(map(str.isdigit, around(text, place, place + 1) + brief(text, distance + 2)))


def test_a_quote_is_a_few_whole_words_on_one_line():
    text = "word " * 100 + "costs\n\n4,250 \u202etoday " + "word " * 100
    start = text.index("4,250")
    assert around(text, start, start + 5) == "…" + "word " * 6 + "costs 4,250 today" + " word" * 6 + "…"
