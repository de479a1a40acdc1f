"""A real LangGraph agent that loops until it is stopped."""

import contextlib
import time
import uuid
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph

import wakeline
from examples.scripted import Reply, ScriptedModel

CALL_USD, CALL_TOKENS = 0.01, 5000


class State(TypedDict):
    turns: int


class Looper:
    """`turns` is only there to end a run that nothing stops."""

    def __init__(self, name="looper", model="gpt-4.1", limits=None, call_s=0.02, turns=3000):
        reply = Reply("Again.", input_tokens=CALL_TOKENS, output_tokens=0)
        self.model = ScriptedModel(model=model, script=[reply], delay_s=call_s)
        self.turns, self.trace_id = turns, uuid.uuid4().hex
        self.config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": 10**6}
        builder = StateGraph(State).add_node("think", self.think).add_edge(START, "think")
        builder.add_conditional_edges("think", lambda state: END if state["turns"] >= self.turns else "think")
        self.graph = wakeline.watch(builder.compile(InMemorySaver()), name=name, limits=limits)

    def think(self, state):
        with contextlib.suppress(Exception):  # as careless agents do
            self.model.invoke("What next?")
        return {"turns": state["turns"] + 1}

    @property
    def calls(self):
        return len(self.model.billed)

    def run(self, user_id=None):
        """Why it was stopped, or None if it ran to its end."""
        try:
            with wakeline.context(user_id=user_id):
                self.graph.invoke({"turns": 0}, self.config | {"run_id": uuid.UUID(self.trace_id)})
        except wakeline.Stopped as stop:
            self.stopped_at = time.monotonic()
            return stop.reason
        return None

    def resume(self, turns):
        """Goes on from the checkpoint for some more turns, and gives how many there have been in all."""
        self.turns = self.graph.get_state(self.config).values["turns"] + turns
        return self.graph.invoke(None, self.config)["turns"]
