"""Seeded runs whose true totals are known, and ways of delivering them badly."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from tests.support.spans import T0, Run, get

RATES = {"gpt-4.1": (Decimal(2), Decimal(8)), "gpt-4.1-mini": (Decimal("0.4"), Decimal("1.6")), "homemade": None}


def make_run(rng, steps, recent=False):
    start = T0 + timedelta(seconds=rng.randrange(-100_000, 100_000))
    if recent:
        start = datetime.now(UTC) - timedelta(seconds=steps * 100 + 5)
    run = Run(
        rng.choice(["support", "research"]),
        start,
        seconds=steps * 100 + 5,
        trace_id=f"{rng.getrandbits(128):032x}",
        service="shop",
        user_id=rng.choice(["u1", "u2", None]),
        thread_id=rng.choice(["t1", "t2", None]),
        status=rng.choice(["ok", "ok", "error"]),
        input={"question": "hello"},
    )
    run.calls, run.nodes = [], []
    for step in range(steps):
        at = step * 100 + 1
        node = run.node(rng.choice(["plan", "act", "check"]), at, at + 90, input={"step": step}, output={"done": step})
        run.nodes.append(node["name"])
        if rng.random() < 0.3:
            run.span("lookup", node, at + 1, at + 2, kind="tool", status=rng.choice(["ok", "error"]))
        else:
            tokens = rng.choice([(rng.randrange(1, 9000), rng.randrange(1, 900))] * 5 + [None])
            run.calls.append(run.call(node, at + 1, at + 80, rng.choice(list(RATES)), tokens))
    if rng.random() < 0.5 and all("usage" in call for call in run.calls) and run.calls:  # the root repeats their sum
        run.root["usage"] = {k: sum(call["usage"][k] for call in run.calls) for k in ("input_tokens", "output_tokens")}
    return run


def cost(call):
    rates, usage = RATES[call["model"]], call.get("usage")
    return (usage["input_tokens"] * rates[0] + usage["output_tokens"] * rates[1]) / 10**6 if rates and usage else None


def usage(calls):
    costs = [cost(call) for call in calls]
    known = [call["usage"] for call in calls if "usage" in call]
    priced = [amount for amount in costs if amount is not None]
    return {
        "model_calls": len(calls),
        "input_tokens": sum(each["input_tokens"] for each in known) if known or not calls else None,
        "output_tokens": sum(each["output_tokens"] for each in known) if known or not calls else None,
        "cost_usd": f"{sum(priced, Decimal(0)).normalize():f}" if priced or not calls else None,
        "unpriced_calls": costs.count(None),
    }


def edges(run):
    end = ["__end__"] if run.root["status"] == "ok" else []
    return Counter(zip(["__start__", *run.nodes], [*run.nodes, *end], strict=False))


def subset(found, wanted):
    return {key: found[key] for key in wanted}


def check_totals(project, runs, others=()):
    """Each run is there once and whole, and the rollups equal a recount. `others` are runs with no model calls."""
    assert project.drain()["failed"] == 0
    listed, url = {}, "traces?limit=500"
    while url:
        page = get(project, url)
        listed |= {trace["id"]: trace for trace in page["results"]}
        url = page["next"]
    for run in runs:
        wanted = usage(run.calls) | subset(run.root, ["status", "user_id", "thread_id"])
        wanted |= {"agent": run.root["name"], "span_count": len(run.events)}
        assert subset(listed[run.id], wanted) == wanted
    every = [*runs, *others]
    wanted = usage([call for run in runs for call in run.calls])
    wanted |= {"traces": len(every), "spans": sum(len(run.events) for run in every)}
    assert subset(get(project, "stats")["totals"], wanted) == wanted


def deliveries(runs, seed):
    """Each span as a start and an end or as one event, some twice, shuffled and cut into batches."""
    rng = random.Random(seed)
    events = []
    for event in (event for run in runs for event in run.events):
        if rng.random() < 0.5:
            late = ("ended_at", "status", "usage", "output")
            events.append({key: value for key, value in event.items() if key not in late} | {"type": "start"})
            events.append({key: event[key] for key in ("type", "trace_id", "span_id", *late) if key in event})
        else:
            events.append(event)
    events += rng.sample(events, len(events) // 4)
    rng.shuffle(events)
    while events:
        size = rng.randint(1, max(len(events) // 3, 5))
        yield events[:size]
        events = events[size:]
