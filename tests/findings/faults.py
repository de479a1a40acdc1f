"""Runs with one planted fault each. A function's name is also its agent's."""

import contextlib
import uuid

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.types import RetryPolicy

from tests.findings.agents import ask, cycle, pause, prose, react, replies, scripted, tool, work
from tests.findings.healthy import talker

# Planted fault -> (the kind and node of the one finding it must raise, words that its sentence must hold)
FAULTS = {}


def raises(kind, node, words):
    def register(plant):
        FAULTS[plant] = (kind, node, words)
        return plant

    return register


@raises("loop", "tools", "search 12 times")
def fruitless_search(rng):
    search = tool("search", lambda query, page: f"Page {page}: nothing here, try page {page + 1}.")
    turns = [[("search", {"query": "refunds", "page": page})] for page in range(12)]
    ask(react("fruitless_search", replies(*turns, "I give up."), [search]), "Find the refund policy.")


@raises("loop", "write", "write → review")
def endless_review(rng):
    model = scripted(lambda messages: "Here is the same draft.")
    graph = cycle("endless_review", 13, write=lambda n: model.invoke("Write.").content, review=lambda n: f"No ({n}).")
    work(graph)


@raises("loop", "agent", "recursion limit")
def recursion_limit(rng):
    model = scripted(lambda messages: [("search", {"query": prose(rng, 4)})])
    with contextlib.suppress(GraphRecursionError):
        ask(react("recursion_limit", model, [tool("search", lambda query, page: prose(rng, 9))]), "Go.", limit=8)


@raises("token_growth", "agent", "result of fetch_page")
def huge_result(rng):
    tools = [tool("fetch_page", lambda query, page: prose(rng, 12_000)), tool("clock", lambda query, page: "Noon.")]
    ask(react("huge_result", replies([("fetch_page", {}), ("clock", {})], "It is long."), tools), "Read the page.")


@raises("state_growth", "collect", "notes")
def hoarded_state(rng):
    work(cycle("hoarded_state", 6, collect=lambda round: prose(rng, 12_000)))


@raises("tool_error", "tools", "warehouse is closed")
def failing_tool(rng):
    def fail(query, page):
        raise ConnectionError("The warehouse is closed.")

    ask(react("failing_tool", replies([("stock", {})], "Sorry."), [tool("stock", fail)]), "Is it in stock?")


@raises("unknown_tool", "tools", "cancel_order")
def invented_tool(rng):
    tools = [tool("search", lambda query, page: "Nothing.")]
    ask(react("invented_tool", replies([("cancel_order", {})], "Sorry."), tools), "Cancel my order.")


@raises("retry_storm", "agent", "6 calls")
def rate_limited(rng):
    model = replies(*[ConnectionError("429 Too Many Requests")] * 6, "At last.")
    ask(react("rate_limited", model, retry=RetryPolicy(0.001, 1, max_attempts=9, jitter=False)), "Hello?")


@raises("lost_history", "agent", "previous turn")
def forgetful(rng):
    thread, saver = uuid.uuid4().hex, InMemorySaver()
    for checkpointer in (saver, saver, InMemorySaver()):
        ask(react("forgetful", talker(rng), checkpointer=checkpointer), prose(rng, 9), thread)


@raises("thread_per_turn", "", "new thread id")
def new_thread_with_history(rng):
    graph, history = react("new_thread_with_history", talker(rng)), []
    for _ in range(3):
        history = ask(graph, prose(rng, 9), uuid.uuid4().hex, history=history)


@raises("thread_per_turn", "", "new thread id")
def new_thread_without_history(rng):
    graph = react("new_thread_without_history", talker(rng), checkpointer=InMemorySaver())
    for _ in range(5):
        ask(graph, prose(rng, 9), uuid.uuid4().hex, user="ada")


@raises("loop", "agent", "usually")
def wandering(rng, rounds=25):
    turns = [[("search", {"query": prose(rng, 4)})] for _ in range(rounds)]
    tools = [tool("search", lambda query, page: prose(rng, 9))]
    ask(react("wandering", replies(*turns, "Found."), tools), "Go.")


@raises("latency_outlier", "fetch", "times its median")
def slow_node(rng, seconds=2.5):
    work(cycle("slow_node", 1, plan=lambda round: "Planned.", fetch=lambda round: pause(seconds)))


@raises("cost_outlier", "write", "times the median")
def dear_run(rng, words=5000):
    short, long = replies(prose(rng, 20)), replies(prose(rng, words))
    work(cycle("dear_run", 1, plan=lambda n: short.invoke("Plan.").content, write=lambda n: long.invoke("Go.").content))


def run_usual(rng, count):
    """Gives a history to the agents whose faults only show against one."""
    for _ in range(count):
        wandering(rng, rounds=rng.randint(0, 2))
        slow_node(rng, seconds=0)
        dear_run(rng, words=rng.randint(10, 40))
