"""A tool loop that finds an order and follows its parcel."""

import json
import random
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver

import wakeline
from examples.agents import shop
from examples.agents.tool_loop import tool_loop
from examples.conditions import Conditions
from examples.scripted import Reply, ScriptedModel

SWOLLEN_QUESTION = "Which of all my past orders had the same tent as order 48213, and where is that order now?"
LABELS = {"agent": ("Thinking", "🧠"), "tools": ("Looking up your order", "📦")}


def _next_move(messages: list[BaseMessage]) -> Reply:
    asked = shop.question(messages)
    order = shop.order_in(asked)
    turn = max(index for index, message in enumerate(messages) if message.type == "human")
    results = [message for message in messages[turn:] if message.type == "tool"]
    found = {each.name: json.loads(each.text) for each in results if getattr(each, "status", "") != "error"}
    if "past orders" in asked and "order_history" not in found:
        return Reply(calls=[("order_history", {"limit": None})])
    if "lookup_order" not in found:
        return Reply(calls=[("lookup_order", {"order_id": order})])
    details = found["lookup_order"]
    if details["status"] == "packing":
        return Reply(f"Order {order} ({details['item']}) is being packed, and leaves the warehouse this afternoon.")
    if parcel := found.get("track_parcel"):
        return Reply(
            f"Order {order} ({details['item']}) was last scanned in {parcel['last_scan']} and should reach you on "
            f"{parcel['due']}. You'll get a text with a one-hour window that morning."
        )
    if sum(each.name == "track_parcel" for each in results) < 2:
        return Reply(calls=[("track_parcel", {"tracking_number": details["tracking_number"]})])
    return Reply(f"Order {order} has shipped, but the carrier's tracking is down. I'll email you once it is back.")


def order_tracker(conditions: Conditions | None = None, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Any:
    """`SWOLLEN_QUESTION` makes it fetch a whole order history, which every later call then pays for."""
    conditions = conditions or Conditions()

    @tool
    def lookup_order(order_id: int) -> dict[str, Any]:
        """Find an order by its number."""
        conditions.work(0.08)
        return _order(order_id)

    @tool
    def track_parcel(tracking_number: str) -> dict[str, str]:
        """Ask the carrier where a parcel is."""
        conditions.work(0.6)
        if conditions.chance(4 * conditions.failure_rate):
            raise ConnectionError("The carrier's API answered 503 Service Unavailable.")
        rng = random.Random(tracking_number)
        return {"last_scan": rng.choice(shop.CITIES), "due": rng.choice(("Monday", "Tuesday", "Thursday", "Friday"))}

    @tool
    def order_history(limit: int | None) -> list[dict[str, Any]]:
        """List the customer's orders, newest first."""
        conditions.work(2)
        return [_order(order_id) for order_id in range(48_213, 48_213 - (limit or 4_500), -1)]

    model = ScriptedModel(model="gpt-4.1", script=_next_move, conditions=conditions, preamble_tokens=1_150)
    graph = tool_loop(model, [lookup_order, track_parcel, order_history], "Tell the customer where their order is.")
    return wakeline.watch(graph.compile(checkpointer, name="order-tracker"), labels=LABELS)


def _order(order_id: int) -> dict[str, Any]:
    rng = random.Random(order_id)
    return {
        "order_id": order_id,
        "item": rng.choice(shop.PRODUCTS),
        "status": "packing" if order_id % 4 == 0 else "shipped",
        "tracking_number": f"TRK{rng.randrange(10**9):09}",
        "total_usd": rng.randrange(1_800, 42_000) / 100,
    }
