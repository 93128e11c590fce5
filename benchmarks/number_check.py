"""Score and time the checks on the number benchmark.

    python -m benchmarks.number_check FOLDER [--misses] [--seed N]

FOLDER holds dev.jsonl.gz with its score.py and baselines.py.
"""

import argparse
import gzip
import importlib
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.alterations import Case, altered
from receiver.checks import check
from receiver.run import TURN_WINDOW, Rules, Run, ToolCall, Turn, Verdict

# The cases carry no date. This one is far from theirs, so it supports nothing.
NOW = datetime(2031, 11, 27, 12, tzinfo=UTC)
PARTS = ("real", "mutated", "written", "public")


def run_of(turn: dict[str, Any], system_message: str | None) -> Run:
    calls = [
        ToolCall(
            step["tool"],
            step["input"]
            if isinstance(step["input"], str)
            else json.dumps(step["input"], ensure_ascii=False),
            step["observation"],
        )
        for step in turn["steps"]
    ]
    return Run(
        "1",
        NOW,
        question=turn["question"],
        output=turn["answer"],
        system_message=system_message,
        tool_calls=calls,
    )


def replay(case: Case) -> tuple[Verdict, float]:
    """Check each turn as the receiver would. Gives the last turn's verdict and CPU seconds."""
    turns: list[Turn] = []
    for index, turn in enumerate(case["turns"]):
        run = run_of(turn, case["system_prompt"])
        started = time.process_time()
        verdict = check(run, Rules(), lambda: turns[:TURN_WINDOW])
        seconds = time.process_time() - started
        turns.insert(0, Turn(str(index), run, verdict.numbers))
    return verdict, seconds


def print_scores(folder: Path, cases: Sequence[Case], verdicts: Sequence[Verdict], misses: bool) -> None:
    sys.path.insert(0, str(folder))
    score, baselines = importlib.import_module("score"), importlib.import_module("baselines")
    ours = [
        {
            "id": case["id"],
            "unsupported": [
                {"text": number.text, "start": number.start, "end": number.end}
                for number in verdict.numbers
                if number.source is None
            ],
        }
        for case, verdict in zip(cases, verdicts, strict=True)
    ]
    if misses:
        print(*score.mistakes(cases, ours), sep="\n")
    columns = {
        "Flightlog": score.score(cases, ours),
        **{name: score.score(cases, baselines.predict(name, cases)) for name in baselines.BASELINES},
    }
    print("Recall / clean answers flagged")
    print(f"{'':16}" + "".join(f"{part:>16}" for part in PARTS))
    for name, tallies in columns.items():
        cells = (
            f"{score.percent(tallies[p].recall)} / {score.percent(tallies[p].false_alarms)}" for p in PARTS
        )
        print(f"{name:16}" + "".join(f"{cell:>16}" for cell in cells))


def print_altered(cases: Sequence[Case], seed: int) -> None:
    clean = [case for case in cases if case["part"] == "real" and not case["unsupported"]]
    found, made = Counter[str](), Counter[str]()
    for case in altered(clean, seed, 200):
        (span,), (verdict, _) = case["unsupported"], replay(case)
        flagged = (number for number in verdict.numbers if number.source is None)
        found[case["kind"]] += any(n.start < span["end"] and span["start"] < n.end for n in flagged)
        made[case["kind"]] += 1
    print(f"\nRecall on {made.total():,} answers altered afresh: {found.total() / made.total():.1%}")
    print(", ".join(f"{kind} {found[kind] / made[kind]:.0%}" for kind in made))


def print_other_findings(cases: Sequence[Case], verdicts: Sequence[Verdict], misses: bool) -> None:
    clean = [
        (case, verdict)
        for case, verdict in zip(cases, verdicts, strict=True)
        if case["part"] == "real" and not case["unsupported"]
    ]
    found = [(case, f) for case, verdict in clean for f in verdict.findings if f.kind != "unsupported_number"]
    print(f"\nOther findings on {len(clean)} clean real answers:", dict(Counter(f.kind for _, f in found)))
    for case, finding in found if misses else ():
        print(case["id"], finding.kind, finding.message)


def orders(count: int, seed: int) -> str:
    rows = [
        {
            "order": f"A-{seed + n}",
            "status": "shipped" if n % 3 else "packing",
            "item": "Brass desk lamp with a linen shade",
            "quantity": n % 4 + 1,
            "price": (seed * 31 + n * 7919) % 90_000 / 100 + 10,
            "eta": f"2031-12-{n % 28 + 1:02}",
        }
        for n in range(count)
    ]
    return json.dumps(rows)


def support_run(rows: int, ending: str = "") -> Run:
    """Three results, and an answer that quotes five numbers from the last."""
    calls = [
        ToolCall("Order_Lookup", '{"customer": "pat"}', orders(rows, seed)) for seed in (1000, 40000, 80000)
    ]
    row = json.loads(calls[-1].observation)[-3]
    answer = (
        f"Order {row['order']} is on file: {row['quantity']} lamps at ${row['price']:.2f} each, due on "
        f"December {int(row['eta'][-2:])}. You can return them within 30 days.{ending}"
    )
    system = "You are the support agent of a lamp shop. Returns are accepted for 30 days. Be brief."
    return Run(
        "1", NOW, question="Where is my order?", output=answer, system_message=system, tool_calls=calls
    )


def print_timings(replays: Sequence[float]) -> None:
    many, invented = support_run(340), support_run(340)
    prices = [row["price"] for call in many.tool_calls or () for row in json.loads(call.observation)][:1000]
    many.output = "\n".join(f"- ${price:,.2f}" for price in prices)
    invented.output = "\n".join(f"- ${price + 1000:,.2f}" for price in prices)
    table = support_run(11, " Delivery is $7.95.")
    table.context = "order,status,price\n" + "".join(f"A-{n},shipped,{n % 900}.5\n" for n in range(230_000))
    runs = {
        "5 KB run, 5 numbers, all quoted": (support_run(11), 1000),
        "5 KB run, one number made up": (support_run(11, " Delivery is $7.95."), 200),
        "5 MB of results, all quoted": (support_run(11_500), 3),
        "5 MB of results, one number made up": (support_run(11_500, " Delivery is $7.95."), 3),
        "5 MB of CSV, one number made up": (table, 3),
        "1,000 numbers, all quoted": (many, 3),
        "1,000 numbers, all made up": (invented, 3),
    }
    print("\nMedian CPU time of all the checks")
    for name, (run, repeats) in runs.items():
        seconds = []
        for _ in range(repeats):
            started = time.process_time()
            check(run, Rules(), list)
            seconds.append(time.process_time() - started)
        print(f"{name:44}{1000 * statistics.median(seconds):9.2f} ms")
    print(f"{'the last turn of a real conversation':44}{1000 * statistics.median(replays):9.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score and time the checks on the number benchmark.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each miss, wrong flag and other finding")
    parser.add_argument(
        "--seed", type=int, default=100, help="for the alterations; those below 20 were tuned to"
    )
    arguments = parser.parse_args()
    with gzip.open(arguments.folder / "dev.jsonl.gz", "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    verdicts, seconds = zip(*map(replay, cases), strict=True)
    print_scores(arguments.folder, cases, verdicts, arguments.misses)
    print_altered(cases, arguments.seed)
    print_other_findings(cases, verdicts, arguments.misses)
    print_timings([each for case, each in zip(cases, seconds, strict=True) if case["part"] == "real"])


if __name__ == "__main__":
    main()
