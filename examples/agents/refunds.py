"""An agent that waits for a person to approve any large refund."""

import re
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import interrupt

import wakeline
from examples.agents import shop
from examples.conditions import Conditions
from examples.scripted import ScriptedModel

APPROVAL_ABOVE_USD = 50
LABELS = {
    "assess": ("Checking your order", "🔎"),
    "approval": ("Waiting for a colleague", "✋"),
    "pay": ("Sending your refund", "💸"),
    "reply": ("Writing to you", "✍️"),
}


class State(MessagesState):
    order_id: int
    amount_usd: int
    approved: bool


def _amount(messages: list[BaseMessage]) -> str:
    return found[1] if (found := re.search(r"\$(\d+)", shop.question(messages))) else "120"


def _letter(messages: list[BaseMessage]) -> str:
    order = shop.order_in(shop.question(messages))
    if "declined" in messages[0].text:
        return f"We can't refund order {order} yet, as the return hasn't reached us. We'll write as soon as it does."
    return f"I've refunded ${_amount(messages)} for order {order}. It will be on your card within five working days."


def refunds(conditions: Conditions | None = None, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Any:
    """It needs a `thread_id`. Above $50 it interrupts: resume it with `Command(resume="approve")` or "decline"."""
    conditions = conditions or Conditions()
    assessor = ScriptedModel(model="claude-haiku-4-5", script=_amount, conditions=conditions, preamble_tokens=2_200)
    writer = ScriptedModel(script=_letter, conditions=conditions, preamble_tokens=600, streaming=True)

    @tool
    def issue_refund(order_id: int, amount_usd: int) -> str:
        """Pay money back to the card that an order was paid with."""
        conditions.work(0.9)
        return f"Refund of ${amount_usd} accepted for order {order_id}."

    def assess(state: State) -> dict[str, Any]:
        amount = int(assessor.invoke([SystemMessage("How many dollars are owed?"), *state["messages"]]).text)
        order_id = shop.order_in(shop.question(state["messages"]))
        return {"order_id": order_id, "amount_usd": amount, "approved": amount <= APPROVAL_ABOVE_USD}

    def approval(state: State) -> dict[str, Any]:
        return {"approved": interrupt(f"Refund ${state['amount_usd']} for order {state['order_id']}?") == "approve"}

    def pay(state: State) -> None:
        issue_refund.invoke({"order_id": state["order_id"], "amount_usd": state["amount_usd"]})

    def reply(state: State) -> dict[str, Any]:
        prompt = SystemMessage(f"Tell the customer that the refund was {'paid' if state['approved'] else 'declined'}.")
        return {"messages": [writer.invoke([prompt, *state["messages"]])]}

    def is_approved(state: State) -> bool:
        return state["approved"]

    graph = StateGraph(State)
    for node in (assess, approval, pay, reply):
        graph.add_node(node)
    graph.add_edge(START, "assess")
    graph.add_conditional_edges("assess", is_approved, {True: "pay", False: "approval"})
    graph.add_conditional_edges("approval", is_approved, {True: "pay", False: "reply"})
    graph.add_edge("pay", "reply")
    graph.add_edge("reply", END)
    return wakeline.watch(graph.compile(checkpointer or InMemorySaver(), name="refunds"), labels=LABELS)
