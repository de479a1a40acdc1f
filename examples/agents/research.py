"""A research agent: it fans out over its sources with `Send`, then writes and reviews a report in a subgraph."""

import operator
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send

import wakeline
from examples.agents import shop
from examples.conditions import Conditions
from examples.scripted import Reply, ScriptedModel

SOURCES = {
    "sales figures": "Sales of the {product} rose {n}% on the year, nearly all of it at full price.",
    "customer reviews": "{n}% of recent reviews of the {product} mention its weight, mostly with praise.",
    "rivals' prices": "Two rivals undercut the {product} by about {n}%, with shorter warranties.",
    "return reasons": "Sizing explains {n}% of returns of the {product}, and faults very few.",
    "supplier notes": "The supplier of the {product} quotes {n} days for a repeat order.",
}
LABELS = {"plan": ("Planning", "🗺️"), "read_source": ("Reading sources", "📚"), "report": ("Writing the report", "✍️")}


class State(MessagesState):
    sources: list[str]
    notes: Annotated[list[str], operator.add]
    draft: str


class Reading(TypedDict):
    question: str
    source: str


class Writing(TypedDict):
    notes: list[str]
    draft: str
    drafts: int
    accepted: bool


class Written(TypedDict):
    draft: str


def research(conditions: Conditions | None = None, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Any:
    conditions = conditions or Conditions()
    rng = conditions.rng

    def choose_sources(messages: list[BaseMessage]) -> str:
        return "\n".join(rng.sample(list(SOURCES), rng.randint(2, 4)))

    def take_note(messages: list[BaseMessage]) -> Reply:
        source, _, asked = messages[-1].text.partition(": ")
        note = SOURCES[source].format(product=shop.product_in(asked), n=rng.randint(8, 45))
        return Reply(note, reasoning_tokens=rng.randrange(100, 500))

    planner = ScriptedModel(model="gpt-4.1", script=choose_sources, conditions=conditions, preamble_tokens=900)
    reader = ScriptedModel(model="gemini-2.5-flash", script=take_note, conditions=conditions, preamble_tokens=7_000)

    def plan(state: State) -> dict[str, Any]:
        return {"sources": planner.invoke([SystemMessage("List sources."), *state["messages"]]).text.splitlines()}

    def fan_out(state: State) -> list[Send]:
        asked = shop.question(state["messages"])
        return [Send("read_source", Reading(question=asked, source=source)) for source in state["sources"]]

    def read_source(state: Reading) -> dict[str, Any]:
        return {"notes": [reader.invoke([HumanMessage(f"{state['source']}: {state['question']}")]).text]}

    def deliver(state: State) -> dict[str, Any]:
        return {"messages": [AIMessage(state["draft"])]}

    graph = StateGraph(State)
    for node in (plan, read_source, deliver):
        graph.add_node(node)
    graph.add_node("report", _report(conditions))
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", fan_out, ["read_source"])
    graph.add_edge("read_source", "report")
    graph.add_edge("report", "deliver")
    graph.add_edge("deliver", END)
    return wakeline.watch(graph.compile(checkpointer, name="research"), labels=LABELS)


def _report(conditions: Conditions) -> Any:
    def write(messages: list[BaseMessage]) -> Reply:
        text = (
            f"## What we found\n\n{messages[-1].text}\n\n**Recommendation:** hold the price, and review it in a month."
        )
        return Reply(text, reasoning_tokens=conditions.rng.randrange(200, 700))

    def judge(messages: list[BaseMessage]) -> str:
        return "Accept." if conditions.chance(0.7) else "Revise: say which figures the recommendation rests on."

    writer = ScriptedModel(model="claude-sonnet-4-5", script=write, conditions=conditions, preamble_tokens=2_500)
    reviewer = ScriptedModel(script=judge, conditions=conditions, preamble_tokens=700)

    def draft(state: Writing) -> dict[str, Any]:
        notes = "\n".join(f"- {note}" for note in state["notes"])
        return {"draft": writer.invoke([HumanMessage(notes)]).text, "drafts": state.get("drafts", 0) + 1}

    def review(state: Writing) -> dict[str, Any]:
        return {"accepted": reviewer.invoke([HumanMessage(state["draft"])]).text == "Accept."}

    def is_done(state: Writing) -> bool:
        return state["accepted"] or state["drafts"] >= 3

    graph = StateGraph(Writing, output_schema=Written)
    graph.add_sequence([draft, review])
    graph.add_edge(START, "draft")
    graph.add_conditional_edges("review", is_done, {True: END, False: "draft"})
    return graph.compile(name="report")
