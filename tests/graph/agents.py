"""Real LangGraph graphs whose way is chosen by their input."""

import operator
from contextlib import contextmanager
from typing import Annotated, TypedDict
from uuid import uuid4

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

import wakeline
from examples.scripted import Reply, ScriptedModel


class State(TypedDict, total=False):
    rounds: int
    fail: bool
    notes: Annotated[list[str], operator.add]


class Draft(TypedDict, total=False):
    draft: str


def note(name):
    return lambda state: {"notes": [name]}


def chain(*steps):
    """Each step is a string of one-letter nodes, all of which follow all of the step before."""
    graph, previous = StateGraph(State), [START]
    for step in steps:
        for name in step:
            graph.add_node(name, note(name))
            graph.add_edge(previous if len(previous) > 1 else previous[0], name)
        previous = list(step)
    return graph


def fan_out():
    graph = chain("a")
    for name in "bc":
        graph.add_node(name, lambda item: {"notes": [item["notes"]]})
    graph.add_conditional_edges("a", lambda _: [Send(name, {"notes": f"item {n}"}) for n, name in enumerate("bcbc")])
    return graph.compile(name="fan")


def researcher(review=False, pause=lambda: None):
    """plan <-> search for `rounds`, then the subgraph write. No run escalates. A model call costs $0.0028."""
    model = ScriptedModel(model="gpt-4.1", script=[Reply("ok", input_tokens=1000, output_tokens=100)])

    def plan(state):
        model.invoke("plan")
        return {"notes": ["planned"]}

    def search(state):
        pause()
        if state.get("fail"):
            raise TimeoutError("The index is down.")
        return {"rounds": state["rounds"] - 1}

    write = StateGraph(Draft)
    write.add_sequence([("draft", lambda _: {"draft": model.invoke("write").text}), ("polish", lambda _: None)])
    write.add_edge(START, "draft").add_edge("polish", END)

    graph = StateGraph(State).add_node(plan).add_node(search).add_node("write", write.compile())
    graph.add_edge(START, "plan").add_edge("search", "plan")
    last = "review" if review else "escalate"
    graph.add_node(last, note(last)).add_edge(last, END).add_edge("write", "review" if review else END)
    ways = ["search", "write"] if review else ["search", "write", "escalate"]
    graph.add_conditional_edges("plan", lambda state: "search" if state["rounds"] else "write", ways)
    return graph.compile(name="researcher")


@contextmanager
def traced(server, project):
    """Gives a function that runs a graph and returns its trace's id. On leaving, everything is digested."""

    def run(graph, **state):
        run_id = uuid4()
        try:
            graph.invoke(state, {"run_id": run_id})
        except TimeoutError:
            assert state["fail"]
        return run_id.hex

    wakeline.init(server.url, project.key)
    try:
        yield run
        assert wakeline.flush(60)
    finally:
        wakeline.shutdown()
    project.drain()
