"""The manual's commands and queries, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bodies import a_run
from tests.harness import Receiver

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.mark.parametrize(
    ("page", "shown"), [("README.md", "unsupported_number"), ("docs/operating.md", "Wrote flightlog.dump")]
)
def test_the_commands_work(page, shown, database_url, tmp_path):
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = Receiver(tmp_path, database_url).environment
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"
    script = "".join(blocks(page, "sh"))
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert shown in done.stdout


def test_each_query_in_the_cookbook_finds_something(post, query):
    calls = [{"model": "gpt-4.1-mini", "input_tokens": 10, "output_tokens": 5}]
    post(a_run(output="It is $999.10.", model_calls=calls, tier="gold"))
    post("not JSON")
    queries = blocks("docs/sql.md", "sql")
    assert queries
    assert [text for text in queries if not query(text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
