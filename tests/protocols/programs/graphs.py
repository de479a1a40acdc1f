"""Runs a snippet of docs/connect.md, then LangGraph's awkward cases under the tracing that it set up.

Each case is a graph with its own name, and runs on a thread of that name.
"""

import asyncio
import operator
import sys
from contextlib import suppress
from typing import Annotated, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt

INPUTS = {"messages": [("user", "Where is order A17?")]}


class State(TypedDict, total=False):
    messages: Annotated[list, add_messages]
    done: Annotated[list, operator.add]


class Scripted(BaseChatModel):
    model: str = "gpt-4.1"
    _llm_type = "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
        usage |= {"input_token_details": {"cache_read": 400}, "output_token_details": {"reasoning": 30}}
        named = {"model_name": self.model}
        reply = AIMessage("It ships today.", usage_metadata=usage, response_metadata=named)
        return ChatResult(generations=[ChatGeneration(message=reply)], llm_output=named)


def answer(state):
    return {"messages": [Scripted().invoke(state["messages"])]}


def work(state):
    return {"done": [1]}


def build(name, nodes, edges=(), saver=None, prepare=None):
    builder = StateGraph(State)
    for node, action in nodes.items():
        builder.add_node(node, action)
    for edge in [(START, next(iter(nodes))), *edges]:
        builder.add_edge(*edge)
    if prepare:
        prepare(builder)
    return builder.compile(name=name, checkpointer=saver)


def config(thread):
    return {"configurable": {"thread_id": thread}, "callbacks": snippet.get("callbacks", [])}


def run(graph, inputs=INPUTS):
    graph.invoke(inputs, config(graph.name))


def approval():
    def approve(state):
        return {"done": [interrupt({"amount": 120, "question": "Refund it, isn't that right?"})]}

    saver = InMemorySaver()
    for inputs in (INPUTS, Command(resume="yes please")):
        run(build("approval", {"approve": approve, "answer": answer}, [("approve", "answer")], saver), inputs)


def failure():
    def fail(state):
        wait_for_all_tracers()  # as with any slow step, its start is sent before its end
        raise ValueError("GraphInterrupt(Interrupt(value='no')) was not expected")

    with suppress(ValueError):
        run(build("failure", {"fail": fail}))


def handoff():
    triage = build("triage", {"decide": lambda state: Command(goto="billing", graph=Command.PARENT)})
    run(build("handoff", {"triage": triage, "billing": answer}))


def branches():
    run(build("fan", {"a": work, "b": work, "c": work}, [("a", "b"), ("a", "c")]))
    sends = [Send(node, {}) for node in ("left", "right") * 2]
    nodes = {"split": work, "left": work, "right": work}
    run(build("send", nodes, prepare=lambda builder: builder.add_conditional_edges("split", lambda state: sends)))


def subgraphs():
    review = build("review", {"check": work, "polish": answer}, [("check", "polish")])
    for _ in range(3):
        run(build("nested", {"draft": work, "review": review}, [("draft", "review")]))


async def concurrently():
    async def ask(state):
        await asyncio.sleep(0.01)
        return {"messages": [await Scripted().ainvoke(state["messages"])]}

    graph = build("parallel", {"first": ask, "second": ask}, [("first", "second")])
    await asyncio.gather(*(graph.ainvoke(INPUTS, config("parallel")) for _ in range(3)))


async def cancelled():
    entered = asyncio.Event()

    async def wait(state):
        entered.set()
        await asyncio.Event().wait()

    task = asyncio.create_task(build("cancelled", {"wait": wait}).ainvoke(INPUTS, config("cancelled")))
    await entered.wait()
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def left_early():
    stream = build("left", {"a": work, "b": work}, [("a", "b")]).stream(INPUTS, config("left"))
    next(stream)
    wait_for_all_tracers()
    stream.close()


if __name__ == "__main__":
    snippet = {"graph": build("support", {"answer": answer}), "inputs": INPUTS}
    exec(sys.argv[1], snippet)
    for case in (approval, failure, handoff, branches, subgraphs, left_early):
        case()
    asyncio.run(concurrently())
    asyncio.run(cancelled())
    if "callbacks" not in snippet and "provider" not in snippet:
        wait_for_all_tracers()
