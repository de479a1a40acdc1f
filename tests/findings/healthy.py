"""Varied runs with nothing wrong, many of them shaped like a fault. Each scenario returns how many runs it made."""

import random
import uuid

from langchain_core.messages import SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from tests.findings.agents import ask, cycle, map_reduce, prose, react, replies, scripted, tool, work


def talker(rng):
    return scripted(lambda messages: prose(rng, rng.randint(8, 120)))


def tool_loop(rng):
    names = ["search", "lookup", "weather"]
    tools = [tool(name, lambda query, page: prose(rng, int(rng.lognormvariate(4, 1)) + 3)) for name in names]
    turns = [
        [(rng.choice(names), {"query": prose(rng, 3)}) for _ in range(rng.choice([1, 1, 1, 3]))]
        for _ in range(min(int(rng.expovariate(1 / 3)), 14))
    ]
    ask(react("support", replies(*turns, prose(rng, 30)), tools), prose(rng, 9), uuid.uuid4().hex)
    return 1


def pagination(rng):
    """The arguments differ only in digits, and so does all of a second tool, but each page is new."""
    tools = [
        tool("list_orders", lambda query, page: f"Page {page}: {prose(rng, 60)}"),
        tool("save_position", lambda query, page: f"Saved {page}."),
    ]
    used = tools[: rng.randint(1, 2)]
    turns = [[(each.name, {"page": page}) for each in used] for page in range(rng.randint(3, 24))]
    ask(react("pager", replies(*turns, prose(rng, 30)), tools), prose(rng, 9))
    return 1


def parallel_lookups(rng):
    """One reply asks for many prices, which differ only in digits."""
    price = tool("price", lambda query, page: f"Item {page} costs {rng.randint(1, 99)}.")
    calls = [("price", {"page": item}) for item in range(rng.randint(10, 25))]
    ask(react("quotes", replies(calls, prose(rng, 20)), [price]), prose(rng, 9))
    return 1


def fan_out(rng):
    """Every branch is an agent of its own, and the branches differ only in digits."""
    count = tool("count", lambda query, page: f"{rng.randint(1, 99)} rows.")
    model = scripted(lambda messages: [("count", {"query": messages[0].content})] if len(messages) == 1 else "Ok.")
    worker = react("worker", model, [count])
    graph = map_reduce("auditor", lambda item: worker.invoke({"messages": [item]})["messages"][-1].content, talker(rng))
    work(graph, items=[f"Table {number}" for number in range(rng.randint(4, 16))])
    return 1


def summaries(rng):
    model = talker(rng)
    documents = [prose(rng, int(rng.lognormvariate(5.5, 1))) for _ in range(rng.randint(3, 30))]
    work(map_reduce("summariser", lambda document: model.invoke(document).content, model), items=documents)
    return 1


def revision(rng):
    model = talker(rng)
    graph = cycle(
        "editor",
        rng.randint(1, 14),
        write=lambda round: model.invoke("Improve the draft.").content,
        review=lambda round: f"Score {rng.randint(1, 9)}.",
    )
    work(graph)
    return 1


def batch_job(rng):
    work(cycle("counter", rng.randint(5, 30), advance=lambda round: f"Batch {round} done."))
    return 1


def chat(rng):
    prompt = rng.choice(
        [
            lambda messages: messages,
            lambda messages: messages[-5:],
            lambda messages: [SystemMessage(f"So far: {prose(rng, 40)}"), messages[-1]],
        ]
    )
    graph = react("chat", talker(rng), checkpointer=InMemorySaver(), prompt=prompt)
    thread, user, turns = uuid.uuid4().hex, f"user-{rng.randint(1, 5)}", rng.choice([1, 1, 2, 3, 5, 8, 30])
    for _ in range(turns):
        ask(graph, prose(rng, rng.randint(3, 40)), thread, user=user)
    return turns


def chat_with_own_history(rng):
    graph, thread, history, turns = react("widget", talker(rng)), uuid.uuid4().hex, [], rng.randint(1, 6)
    for _ in range(turns):
        history = ask(graph, prose(rng, 10), thread, history=history[-4:])
    return turns


SCENARIOS = {
    tool_loop: 8,
    pagination: 3,
    parallel_lookups: 1,
    fan_out: 1,
    summaries: 2,
    revision: 2,
    batch_job: 1,
    chat: 1,
    chat_with_own_history: 1,
}


def run_healthy(count, seed):
    """Runs every scenario once, then a random mix, until there are `count` runs. Returns how many there are."""
    rng = random.Random(seed)
    made = sum(scenario(rng) for scenario in SCENARIOS)
    while made < count:
        made += rng.choices(list(SCENARIOS), list(SCENARIOS.values()))[0](rng)
    return made
