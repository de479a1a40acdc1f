"""Real LangGraph agents around a scripted model, whose token counts follow the size of what it is sent."""

import operator
import time
from typing import Annotated, TypedDict

from langchain_core.tools import StructuredTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Send

from examples.scripted import Reply, ScriptedModel

WORDS = (
    "order refund parcel invoice address courier warranty voucher basket delivery return size colour stock price "
    "discount account payment receipt label depot customs damage delay exchange member gift card store review policy"
)


def prose(rng, words):
    return " ".join(rng.choices(WORDS.split(), k=words))


def scripted(script):
    """`script(messages)` gives a text, a list of (tool, arguments), or an exception to raise."""

    def line(messages):
        said = script(messages)
        return Reply(calls=said) if isinstance(said, list) else said

    return ScriptedModel(script=line, preamble_tokens=200)


def replies(*said):
    remaining = iter(said)
    return scripted(lambda messages: next(remaining))


def tool(name, answer):
    def call(query: str = "", page: int = 0) -> str:
        return answer(query, page)

    return StructuredTool.from_function(call, name=name, description=name)


def react(name, model, tools=(), *, checkpointer=None, retry=None, prompt=lambda messages: messages):
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(prompt(state["messages"]))]}, retry_policy=retry)
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", tools_condition)
    graph.add_edge("tools", "agent")
    return graph.compile(name=name, checkpointer=checkpointer)


class Notes(TypedDict, total=False):
    task: str
    items: list
    round: int
    notes: Annotated[list, operator.add]


def map_reduce(name, work, model):
    graph = StateGraph(Notes)
    graph.add_node("split", lambda state: {"round": 1})
    graph.add_node("work", lambda state: {"notes": [work(state["task"])]})
    graph.add_node("combine", lambda state: {"task": model.invoke("\n".join(state["notes"])).content})
    graph.add_edge(START, "split")
    graph.add_conditional_edges("split", lambda state: [Send("work", {"task": item}) for item in state["items"]])
    graph.add_edge("work", "combine")
    return graph.compile(name=name)


def cycle(name, rounds, **nodes):
    """Runs the nodes in order, `rounds` times. Each is given the round's number and returns a note."""
    graph = StateGraph(Notes)
    *_, last = nodes

    def step(node, write):
        return lambda state: {"notes": [write(state.get("round", 0))], "round": state.get("round", 0) + (node == last)}

    graph.add_sequence([(node, step(node, write)) for node, write in nodes.items()])
    graph.add_edge(START, next(iter(nodes)))
    graph.add_conditional_edges(last, lambda state: END if state["round"] >= rounds else next(iter(nodes)))
    return graph.compile(name=name)


def pause(seconds):
    time.sleep(seconds)
    return "Done."


def ask(graph, question, thread=None, *, user=None, history=(), limit=500):
    config = {
        "recursion_limit": limit,
        "configurable": {"thread_id": thread} if thread else {},
        "metadata": {"user_id": user} if user else {},
    }
    return graph.invoke({"messages": [*history, ("user", question)]}, config)["messages"]


def work(graph, **state):
    return graph.invoke({"task": "Begin.", **state}, {"recursion_limit": 500, "max_concurrency": 2})
