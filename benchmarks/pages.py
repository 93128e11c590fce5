"""How long the pages of the largest runs take to open, and `flightlog --help` to answer.

python -m benchmarks.pages
"""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import sync_playwright

from tests import harness
from tests.bodies import a_run, step
from tests.browser import chromium

ROUNDS = 7


def bodies() -> dict[str, object]:
    rows = [{"id": n, "name": f"Trail lantern {n}", "price": n % 900 + 0.25} for n in range(84_000)]
    result = json.dumps({"rows": rows, "total": 184.5})
    steps = [step(f"Tool_{n % 9}", {"page": n}, {"rows": rows[n : n + 5]}) for n in range(1999)]
    return {
        "an ordinary run": a_run(session_id="small"),
        f"a result of {len(result) / 1e6:.1f} MB": a_run(
            session_id="wide", intermediate_steps=[step(observation=result)]
        ),
        "2,000 steps": a_run(session_id="long", intermediate_steps=[*steps, step()]),
    }


def milliseconds(action: Callable[[], object]) -> str:
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:.0f}"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.Receiver(folder) as receiver,
        sync_playwright() as driver,
    ):
        browser = chromium.launch(driver)
        headers = {"Authorization": f"Bearer {harness.ADMIN_KEY}"}
        page = browser.new_page(extra_http_headers=headers)

        def fetch(url: str) -> None:
            receiver.http.get(url, headers=headers).raise_for_status()

        def draw(url: str) -> None:
            page.goto(url)
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")

        print(f"| median of {ROUNDS} | served, ms | drawn in Chromium, ms |\n| --- | --- | --- |")
        for name, body in bodies().items():
            url = receiver.post(body).raise_for_status().json()["url"]
            print(f"| {name} | {milliseconds(partial(fetch, url))} | {milliseconds(partial(draw, url))} |")
        browser.close()
        print(f"\nflightlog --help: {milliseconds(partial(receiver.command, '--help'))} ms")


if __name__ == "__main__":
    main()
