"""What the shop's customers and staff do: whole conversations with the example agents."""

import contextlib
import uuid
from collections.abc import Callable
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

import wakeline
from examples import agents
from examples.agents import shop, stock
from examples.conditions import APITimeoutError, Conditions, RateLimitError

FAILURE_RATE = 0.012
CUSTOMERS = [f"customer-{1000 + 37 * number}" for number in range(60)]
ANALYSTS = {"analyst-1": 6, "analyst-2": 2, "analyst-3": 1}  # by weight: the first is the top spender


class Visits:
    def __init__(self, conditions: Conditions) -> None:
        self.conditions, self.rng = conditions, conditions.rng
        self._saver = InMemorySaver()
        self._support = agents.support(conditions, self._saver)
        self._orders = agents.order_tracker(conditions)
        self._refunds = agents.refunds(conditions, self._saver)
        self._research = agents.research(conditions)
        self._stock = agents.stock_sync(conditions)

    def ordinary(self) -> None:
        visits: list[Callable[[], None]] = [self.chat, self.track_order, self.refund, self.research]
        self.rng.choices(visits, weights=(48, 30, 11, 11))[0]()

    def chat(self, thread_id: str | None = None) -> None:
        config = self._customer("chat", thread_id)
        topics = self.rng.sample(shop.TOPICS, self.rng.choice((1, 1, 1, 2)))
        questions = [shop.fill(self.rng.choice(topic.questions), self.rng) for topic in topics]
        if self.conditions.chance(0.25):
            questions.append(self.rng.choice(shop.FOLLOW_UPS))
        for number, question in enumerate(questions):
            self.conditions.work(12 if number else 0)
            run_id = uuid.uuid4()
            if self._run(self._support, question, config | {"run_id": run_id}) and self.conditions.chance(0.3):
                wakeline.score("helpful", self.conditions.chance(0.85), trace_id=run_id)
        self._saver.delete_thread(config["configurable"]["thread_id"])

    def track_order(self, question: str | None = None) -> None:
        question = question or shop.fill(self.rng.choice(shop.ORDER_QUESTIONS), self.rng)
        self._run(self._orders, question, self._customer("order"))

    def refund(self, question: str | None = None, *, answered: bool = True) -> None:
        config = self._customer("refund")
        result = self._run(
            self._refunds, question or shop.fill(self.rng.choice(shop.REFUND_REQUESTS), self.rng), config
        )
        if answered and "__interrupt__" in result:
            self.conditions.work(150)
            self._run(self._refunds, Command(resume="approve" if self.conditions.chance(0.85) else "decline"), config)
        self._saver.delete_thread(config["configurable"]["thread_id"])

    def research(self) -> None:
        analyst = self.rng.choices(list(ANALYSTS), list(ANALYSTS.values()))[0]
        config = {"metadata": {"user_id": analyst}, "tags": ["internal"]}
        self._run(self._research, shop.fill(self.rng.choice(shop.RESEARCH_REQUESTS), self.rng), config)

    def import_stock(self, request: str = stock.HEALTHY_REQUEST) -> None:
        self._run(self._stock, request, {"tags": ["scheduled"]})

    def _customer(self, kind: str, thread_id: str | None = None) -> dict[str, Any]:
        number = int(self.rng.triangular(0, len(CUSTOMERS), 0))
        return {
            "configurable": {"thread_id": thread_id or f"{kind}-{uuid.uuid4().hex[:8]}"},
            "metadata": {"user_id": CUSTOMERS[number], "plan": "pro" if number % 3 == 0 else "free"},
            "tags": [self.rng.choice(("web", "web", "mobile"))],
        }

    def _run(self, graph: Any, given: str | Command[Any], config: dict[str, Any]) -> dict[str, Any]:
        """The run's result, or nothing if it failed in one of the ways that the demo is there to show."""
        with contextlib.suppress(RateLimitError, APITimeoutError, GraphRecursionError, wakeline.Stopped):
            value = {"messages": [("user", given)]} if isinstance(given, str) else given
            return dict(graph.invoke(value, config, durability="exit" if graph.checkpointer else None))
        return {}
