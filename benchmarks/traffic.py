"""Made-up runs of about 4 KB, each with three tool calls and three model calls.

Conversations have one to six turns. One answer in three adds numbers up, one in ten quotes an earlier turn,
one in twenty invents a number, and one run in fifty has a tool that fails.
"""

import json
import random
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

Body = dict[str, Any]

AT_ONCE = 50  # conversations
GOODS = ["desk lamp", "floor lamp", "pendant", "wall light", "dimmer", "bulb set", "lantern", "spotlight"]
FINISHES = ["brass", "walnut", "matte black", "linen", "copper", "frosted glass", "oak", "steel"]
CITIES = ["Oslo", "Lyon", "Porto", "Graz", "Leeds", "Turin", "Ghent", "Malmö", "Kraków", "Tampere"]
MODELS = ["gpt-4.1-mini", "gpt-4.1", "claude-sonnet-4-5", "gemini-2.5-flash"]
OPENINGS = ["Hello, where is", "Could you check", "Any news on", "I am still waiting for", "Please look up"]
SYSTEM = (
    "You are the support agent of shop {shop}, which sells lamps. Be brief and friendly. Look up an order before "
    "you speak of it, and never guess a price or a date. Returns are accepted for 30 days from delivery. Delivery "
    "is free from $75. The help desk is open from 9:00 to 17:00 on weekdays. If a customer is upset, say sorry "
    "once and offer to pass the matter to a person."
)


def bodies(seed: int, start: datetime | None = None, gap: timedelta = timedelta(0)) -> Iterator[Body]:
    """An endless, repeatable stream. Another seed gives other runs."""
    draw = random.Random(seed)
    at = start or datetime.now(UTC)
    # Each is its shop, session, turns to go and last total. They take turns, as nobody asks two things at once.
    conversations: deque[tuple[int, str, int, float | None]] = deque()
    for number in count(1):
        while len(conversations) < AT_ONCE:
            conversations.append(
                (draw.randrange(12), f"{draw.getrandbits(128):032x}", draw.randint(1, 6), None)
            )
        shop, session, turns, total = conversations.popleft()
        at += gap + timedelta(microseconds=1)
        body, total = _turn(draw, shop, at, total)
        if turns > 1:
            conversations.append((shop, session, turns - 1, total))
        yield {"execution_id": f"{seed}{number:08}", "session_id": session, "sent_at": at.isoformat(), **body}


def _turn(draw: random.Random, shop: int, at: datetime, earlier_total: float | None) -> tuple[Body, float]:
    order, city = f"A-{draw.randint(10000, 999999)}", draw.choice(CITIES)
    items: list[Body] = [
        {
            "sku": f"LM-{draw.randint(1000, 9999)}",
            "name": f"{draw.choice(FINISHES)} {draw.choice(GOODS)}",
            "price": draw.randint(900, 29900) / 100,
            "quantity": draw.randint(1, 3),
        }
        for _ in range(draw.randint(2, 4))
    ]
    total = round(sum(item["price"] * item["quantity"] for item in items), 2)
    fee, stock = draw.randint(395, 1895) / 100, draw.randint(4, 480)
    due, first = at + timedelta(days=draw.randint(1, 9)), items[0]
    placed = f"{at - timedelta(hours=draw.randint(5, 90)):%Y-%m-%dT%H:%M:%SZ}"
    tracking = {
        "carrier": "Parcel Line",
        "to": city,
        "eta": f"{due:%Y-%m-%d}",
        "express_fee": fee,
        "late": False,
    }
    failed = draw.random() < 0.02
    steps = [
        _step(draw, "Order_Lookup", order, {"id": order, "placed": placed, "items": items, "total": total}),
        _step(draw, "Track_Parcel", order, tracking),
        _step(draw, "Stock_Check", first["sku"], {"error": "Timed out"} if failed else {"in_stock": stock}),
    ]
    answer = [
        f"Your order {order} is on its way to {city} and should arrive on {due:%B} {due.day}.",
        f"It came to ${total:,.2f}, including the {first['name']} at ${first['price']:.2f}.",
        "The stock list is not available just now." if failed else f"We have {stock} more of those in stock.",
    ]
    if draw.random() < 1 / 3:
        answer.append(f"Express delivery is ${fee:.2f}, which would bring the total to ${total + fee:,.2f}.")
    if earlier_total and draw.random() < 0.14:
        answer.append(f"The order that you asked about before was ${earlier_total:,.2f}.")
    if draw.random() < 0.05:
        answer.append(f"You also have a voucher worth ${draw.randint(1100, 9900) / 100:.2f}.")
    model = MODELS[shop % len(MODELS)]
    body = {
        "instance_url": "http://localhost:5678",
        "workflow_id": f"shop{shop:012}",
        "workflow_name": f"Support agent {shop}",
        "execution_mode": "webhook",
        "node": "AI Agent",
        "node_run": 0,
        "node_output": 0,
        "item_index": 0,
        "question": f"{draw.choice(OPENINGS)} my order {order}? And do you have more of the {first['name']}?",
        "system_message": SYSTEM.format(shop=shop),
        "model": model,
        "output": " ".join(answer),
        "intermediateSteps": steps,
        "model_calls": [
            {
                "model": model,
                "input_tokens": size + draw.randrange(200),
                "output_tokens": draw.randint(20, 120),
            }
            for size in (400, 700, 1000)
        ],
    }
    return body, total


def _step(draw: random.Random, tool: str, given: str, result: Body) -> Body:
    """As Agent 3.1 reports it."""
    call = {
        "id": f"call_{draw.getrandbits(32):x}",
        "name": tool,
        "args": {"input": given},
        "type": "tool_call",
    }
    message = {"content": [], "tool_calls": [call], "additional_kwargs": {}, "response_metadata": {}}
    return {
        "action": {
            "tool": tool,
            "toolInput": {"input": given},
            "log": f"Calling {tool}",
            "messageLog": [{"lc_serializable": True, "lc_kwargs": message, "type": "ai", **message}],
            "toolCallId": call["id"],
        },
        "observation": compact([{"response": compact(result)}]),
    }


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
