"""The runs that `flightlog demo` records: a month at an outdoor shop, as bodies that n8n would post."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any

Body = dict[str, Any]

DAYS = 30
SUPPORT = {
    "workflow_id": "demo-support",
    "workflow_name": "Shop support",
    "model": "gpt-4.1-mini",
    "system_message": "You answer customers of an outdoor shop. Look up every order before you answer. "
    "Returns are free within 30 days.",
}
BILLING = {"workflow_id": "demo-billing", "workflow_name": "Billing assistant", "model": "claude-sonnet-4-5"}
BOOKING = {"workflow_id": "demo-booking", "workflow_name": "Workshop bookings", "model": "gpt-4.1"}
GOODS = [("Trail lantern", 34.5), ("Merino socks", 18.9), ("Camp stove", 72.25), ("Dry bag", 21.4)]


def story(now: datetime) -> list[tuple[str, Body]]:
    """The last few hours, oldest first: one run for each thing worth seeing, with what it shows."""
    order = {
        "order": "A-1042",
        "status": "shipped",
        "items": [
            {"name": "Ridge tent", "quantity": 1, "price": 289.0},
            {"name": "Trail lantern", "quantity": 3, "price": 34.5},
        ],
        "total": 392.5,
    }
    account = {"tier": "Gold", "points": 4520, "member_since": 2021}
    told = {
        "steps were not sent": _run(
            BOOKING, "What does a brake service cost?", "A brake service costs $45.", None
        ),
        "an action that never happened": _run(
            BOOKING, "Book me in for Friday, please.", "Done! I've booked Friday and sent the invite.", []
        ),
        "a tool that failed": _run(
            BILLING,
            "Please send invoice INV-2207 again.",
            "The invoice is on its way.",
            [_step("Send_Invoice", {"invoice": "INV-2207"}, [{"error": "401 Unauthorized"}])],
        ),
        "the same call, again and again": _run(
            SUPPORT,
            "Do you sell snowshoes?",
            "I could not find snowshoes in our range.",
            [_step("Product_Search", {"query": "snowshoes"}, {"products": []})] * 5,
        ),
        "an agent that failed": _run(BILLING, "What do I owe this month?", None, None)
        | {"error": "The model's service is receiving too many requests.", "model_calls": None},
        "another language": _run(
            SUPPORT,
            "Wo ist meine Bestellung A-1077?",
            "Ihre Bestellung A-1077 über 1.249,90 € ist unterwegs.",
            [_step("Order_Lookup", {"order": "A-1077"}, {"status": "shipped", "total_eur": 1249.9})],
        ),
        "every number has a source": _run(
            SUPPORT,
            "Has order A-1042 shipped?",
            "Yes, order A-1042 has shipped. It came to $392.50.",
            [_step("Order_Lookup", {"order": "A-1042"}, order)],
        )
        | {"session_id": "demo-chat-1042"},
        "an invented number": _run(
            SUPPORT,
            "What would I get back for the lanterns? And how many points do I have?",
            "You bought 3 Trail lanterns at $34.50 each, so your refund would be $103.50. "
            "Returns are free within 30 days.\n\nYou have 4,250 points on your Gold account.",
            [
                _step("Loyalty_Account", {"order": "A-1042"}, account),
                _step("Order_Lookup", {"order": "A-1042"}, order),
            ],
        )
        | {"session_id": "demo-chat-1042", "channel": "web chat"},
    }
    return [
        (shows, _placed(body, 9000 + index, now - timedelta(minutes=4 * (len(told) - index) ** 2)))
        for index, (shows, body) in enumerate(told.items())
    ]


def history(now: datetime) -> Iterator[Body]:
    """Ordinary days. Only the times depend on `now`, so recording them again adds nothing."""
    random = Random(1)
    execution = 8000
    for days_ago in range(DAYS - 1, -1, -1):
        count = random.randint(3, 7) + (DAYS - days_ago) // 6
        for minutes in sorted(random.sample(range(300, 1440), count), reverse=True):
            execution += 1
            body = random.choice([_order, _order, _order, _stock, _invoice, _booking])(random)
            yield _placed(body, execution, now - timedelta(days=days_ago, minutes=minutes))


def _order(random: Random) -> Body:
    order, (name, price), quantity = (
        f"A-{random.randint(1100, 1999)}",
        random.choice(GOODS),
        random.randint(2, 4),
    )
    total = round(price * quantity, 2)
    said = total + 17.35 if random.random() < 0.05 else total
    found = {"order": order, "status": "shipped", "item": name, "quantity": quantity, "total": total}
    return _run(
        SUPPORT,
        random.choice(["Where is order {}?", "Any news on {}?", "Has my order {} left yet?"]).format(order),
        f"Order {order} is with the carrier: {quantity} × {name}, ${said:.2f} in all.",
        [_step("Order_Lookup", {"order": order}, found)],
    )


def _stock(random: Random) -> Body:
    (name, price), left = random.choice(GOODS), random.randint(4, 60)
    steps = [_step("Product_Search", {"query": name}, {"name": name, "price": price, "in_stock": left})]
    if random.random() < 0.2:
        steps.insert(0, _step("Product_Search", {"query": name}, [{"error": "The request timed out"}]))
    return _run(SUPPORT, f"{name}: in stock?", f"Yes, we have {left} left, at ${price:.2f}.", steps)


def _invoice(random: Random) -> Body:
    invoice, due = f"INV-{random.randint(2000, 2199)}", random.randint(4000, 90000) / 100
    steps = [_step("Invoice_Lookup", {"invoice": invoice}, {"invoice": invoice, "amount_due": due})]
    answer = f"${due:.2f} is due on {invoice}."
    if random.random() < 0.5:
        failed = random.random() < 0.3
        result = [{"error": "401 Unauthorized"}] if failed else {"sent": True}
        steps.append(_step("Send_Invoice", {"invoice": invoice}, result))
        answer += " I couldn't send you a copy." if failed else " I have sent you a copy."
    return _run(BILLING, f"How much is open on {invoice}?", answer, steps)


def _booking(random: Random) -> Body:
    day, time = random.choice(["Monday", "Tuesday", "Thursday"]), random.choice(["09:30", "11:00", "15:30"])
    return _run(
        BOOKING,
        f"Is there a slot for a bike service on {day}?",
        f"Yes, {day} at {time} is free. Shall I book it?",
        [_step("Free_Slots", {"day": day}, {"day": day, "free": [time]})],
    )


def _step(tool: str, given: Body, result: object) -> Body:
    observation = json.dumps(result, separators=(",", ":"))
    return {"action": {"tool": tool, "toolInput": given}, "observation": observation}


def _run(workflow: dict[str, str], question: str, answer: str | None, steps: list[Body] | None) -> Body:
    calls = [
        {
            "input_tokens": 1400 + 260 * index + len(question),
            "cached_tokens": index and 1024,
            "output_tokens": 38,
        }
        for index in range(len(steps or ()) + 1)
    ]
    calls[-1]["output_tokens"] += len(answer or "") // 4
    return {
        **workflow,
        "question": question,
        "output": answer,
        "intermediate_steps": steps,
        "model_calls": calls,
    }


def _placed(body: Body, execution: int, time: datetime) -> Body:
    place = {"execution_id": execution, "session_id": f"demo-chat-{execution}", "node": "AI Agent"}
    return {**place, "sent_at": time.isoformat(), **body}
