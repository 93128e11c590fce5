import html
import json
import re

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from receiver.record import reassess
from receiver.run import ToolCall
from receiver.store import projects, runs
from receiver.web.pages.marking import Marked
from tests.bodies import a_run, step
from tests.pages.reading import Page


def test_each_number_leads_to_its_place_in_the_source_or_to_its_working(record, get):
    result = r'{"note": "gr\u00f6ße 🙂 \"L\"", "price": 19.99, "quantity": 3, "points": 4520}'
    answer = "🙂 3 mugs at $19.99 make $59.97. You have 4,250 points."
    reply = get(f"/runs/{record(a_run(output=answer, intermediate_steps=[step(observation=result)]))}")
    page = Page(reply)
    marked = re.findall(r'class="number (\w+)"[^>]*>([^<]+)', reply.text)
    assert marked == [
        ("supported", "3"),
        ("supported", "19.99"),
        ("supported", "59.97"),
        ("unsupported", "4,250"),
    ]
    assert answer in page.text and "3 of 4 have a source" in page.text
    assert re.search(r"59\.97 = (3 × 19\.99|19\.99 × 3)", page.text)
    assert re.search(r'price&#34;</span>: <mark id="observation-1-\d">19.99</mark>', reply.text)
    assert {link[1:] for link in page.values("href") if link.startswith("#")} <= set(page.values("id"))


def test_a_number_from_an_earlier_turn_shows_that_source_until_it_is_erased(record, get, flightlog):
    first = record(a_run(output="It has shipped.", intermediate_steps=[step(observation={"owed": 7310})]))
    second = record(a_run(execution_id="42", question="And?", output="You owe 7,310.", intermediate_steps=[]))
    reply = get(f"/runs/{second}")
    assert "From the result of Order_Lookup, in an earlier turn" in Page(reply).text
    assert "<mark>7310</mark>" in reply.text and f"/runs/{first}#observation-1" in reply.text
    assert f"/runs/{second}" in Page(get(f"/runs/{first}")).values("href")

    flightlog("erase", "--run", first, "--yes")
    text = Page(get(f"/runs/{second}")).text
    assert "its source was erased" in text and "7310" not in text


def test_an_erased_run_keeps_its_verdict_and_shows_no_text(record, get, flightlog):
    run_id = record(a_run(question="marmalade", output="It came to 7,310."))
    flightlog("erase", "--run", run_id, "--yes")
    texts = [Page(get(path)).text for path in (f"/runs/{run_id}", "/runs", "/incidents", "/incidents/1")]
    for text in [*texts, flightlog("show", run_id).stdout, flightlog("runs").stdout]:
        assert "erased" in text and "flagged" in text.lower()
        assert not re.search("marmalade|7,310|None", text)


def test_a_run_that_was_checked_again_shows_its_first_verdict(record, get, db, flightlog):
    run_id = record(a_run(intermediate_steps=None))
    with db.transaction() as session:
        stored = runs.load(session, run_id)
        fuller = replace(stored, tool_calls=[ToolCall("Lookup", "{}", '{"total": 184.5}', False, 1200)])
        reassess(session, projects.get(session, "default"), run_id, stored, fuller, live=False)
    text = Page(get(f"/runs/{run_id}")).text
    assert "Support agent Clean" in text and "The first verdict was Unchecked" in text and "1,200 ms" in text
    assert "the first verdict was unchecked" in flightlog("show", run_id).stdout
    assert [len(get("/v1/runs", status=status).json["runs"]) for status in ("clean", "unchecked")] == [1, 0]


def test_unknown_steps_and_cost_are_not_shown_as_none_or_zero(record, get):
    text = Page(get(f"/runs/{record({'execution_id': 1, 'output': 'It is 318.40.'})}")).text
    assert "Steps were not reported" in text and "cost unknown" in text
    assert "$0" not in text and "no tool" not in text


def test_the_link_to_n8n_is_made_only_from_a_web_address(record, get):
    def links(execution, url):
        page = Page(get(f"/runs/{record(a_run(execution_id=execution, instance_url=url))}"))
        return [link for link in page.values("href") if "executions" in link]

    assert links("4/1", "https://n8n.example.com/") == [
        "https://n8n.example.com/workflow/wf1/executions/4%2F1"
    ]
    assert links("42", "javascript:alert(1)//https://") == []


def test_a_huge_result_is_cut_on_the_page_but_its_source_and_whole_text_are_there(record, get):
    result = json.dumps({"filler": "word " * 200_000, "total": 184.5})
    run_id = record(a_run(intermediate_steps=[step(observation=result)]))
    reply = get(f"/runs/{run_id}")
    assert len(reply.text) < 100_000 and "<mark>184.5</mark>" in reply.text
    (whole,) = [link for link in Page(reply).values("href") if link.endswith(".txt")]
    assert (get(whole).text, get(whole).mimetype) == (result, "text/plain")
    assert get(f"/runs/{run_id}/observation-2.txt").status_code == 404


def test_all_of_two_thousand_steps_are_listed(record, get):
    steps = [step(f"Tool_{n}", {"n": n}, {"text": "word " * 200}) for n in range(2000)]
    reply = get(f"/runs/{record(a_run(output='Done looking.', intermediate_steps=steps))}")
    assert len(set(re.findall(r"<b>Tool_\d+</b>", reply.text))) == 2000
    assert len(reply.text) < 2_500_000


def test_json_is_laid_out_with_its_digits_kept_and_its_strings_readable():
    text = Marked(r'{"n":1.10,"big":1e131071,"none":[],"s":"gr\u00f6\u00dfe \ud800 \u202e"}', "x", [], 100)
    assert html.unescape(re.sub("<.*?>", "", text.__html__())).splitlines() == [
        "{",
        '  "n": 1.10,',
        '  "big": 1e131071,',
        '  "none": [],',
        r'  "s": "größe \ud800 \u202e"',
        "}",
    ]


_VALUES = st.recursive(
    st.text('<>&"\\\n:,{[é🙂 a1') | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('<"a\\'), inner),
    max_leaves=6,
)


@given(_VALUES, st.lists(st.tuples(st.integers(0, 40), st.integers(1, 8))), st.integers(0, 80))
def test_marks_anywhere_in_any_text_give_only_our_own_tags(value, places, limit):
    spans = [(start, start + length) for start, length in places]
    text = Marked(json.dumps(value), "x", spans, limit)
    for markup in (text.__html__(), *map(text.excerpt, spans)):
        markup = str(markup).encode().decode()
        assert markup.count("<mark") == markup.count("</mark>")
        assert not re.search(
            '[<>"]', re.sub(r'<mark( id="x-\d+")?>|</mark>|<span class="key">|</span>', "", markup)
        )
