"""Small graphs, and the ways of running them."""

import asyncio
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    data: object


def build(edges, **nodes):
    """`edges` is like "a>b b>c", and the first node starts. A node that isn't given only logs its name."""
    pairs = [edge.split(">") for edge in edges.split()]
    graph = StateGraph(State)
    for name in dict.fromkeys([*(name for pair in pairs for name in pair), *nodes]):
        graph.add_node(name, nodes.get(name) or (lambda state, name=name: {"log": [name]}))
    graph.add_edge(START, pairs[0][0])
    for pair in pairs:
        if len(pair) == 2:
            graph.add_edge(*pair)
    return graph


def ask(text):
    return {"messages": [("user", text)]}


def thread(name="t1"):
    return {"configurable": {"thread_id": name}}


async def _read_all(stream):
    return [item async for item in stream]


WAYS = {
    "invoke": lambda graph, *args: graph.invoke(*args),
    "stream": lambda graph, *args: list(graph.stream(*args, stream_mode="messages")),
    "ainvoke": lambda graph, *args: asyncio.run(graph.ainvoke(*args)),
    "astream": lambda graph, *args: asyncio.run(_read_all(graph.astream(*args, stream_mode="messages"))),
    "astream_events": lambda graph, *args: asyncio.run(_read_all(graph.astream_events(*args, version="v2"))),
}


def tree(spans, parent_id=None):
    """Names, nested as the spans are."""
    ids = {span["span_id"] for span in spans}
    children = [
        each for each in spans if (each.get("parent_id") if each.get("parent_id") in ids else None) == parent_id
    ]
    return [(each["name"], below) if (below := tree(spans, each["span_id"])) else each["name"] for each in children]


def edges(spans):
    return sorted(f"{source}>{span['name']}" for span in spans for source in span.get("after", []))
