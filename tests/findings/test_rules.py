"""Each rule at its edges, on spans with chosen times and counts."""

from datetime import UTC, datetime, timedelta

import pytest

from tenants.db import tenant
from tests.support import wait_for
from tests.support.spans import T0, Run, get, post, send
from traces.models import Trace


def found(project, **filters):
    return [(f["kind"], f["node"], f["message"]) for f in get(project, "findings", **filters)["results"]]


def kinds(project, **filters):
    return [kind for kind, _, _ in found(project, **filters)]


def polling(rounds, name="poller", **fields):
    run = Run(name, seconds=rounds + 1, **fields)
    for number in range(rounds):
        node = run.node("poll", number, number + 0.9)
        run.span("job_status", node, number, number + 0.5, kind="tool", input={"job": 7}, output=f"{number}% done")
    return run


def ago(seconds):
    return datetime.now(UTC) - timedelta(seconds=seconds)


def test_ten_rounds_make_a_loop_and_nine_do_not(project):
    send(project, polling(9, "nine"), polling(10, "ten"))
    assert (kinds(project, agent="nine"), kinds(project, agent="ten")) == ([], ["loop"])


def test_an_agent_that_always_polls_is_not_looping_until_it_polls_far_longer(project):
    send(project, *(polling(12) for _ in range(25)))
    assert kinds(project) == []
    send(project, polling(30))
    assert kinds(project) == ["loop"]


def test_a_loop_is_found_with_no_graph_and_no_tool_spans(project):
    runs = {"stalled": lambda n: f"Page {n} is empty.", "reading": lambda n: f"Chapter {'abcdefghijklm'[n]}."}
    for name, result in runs.items():
        run, messages = Run(name, seconds=20), [{"role": "user", "content": "Read on."}]
        for number in range(12):
            run.call(None, number, number + 0.5, input={"messages": messages})
            messages = [*messages, {"role": "tool", "tool_call_id": "abcdefghijklm"[number], "content": result(number)}]
        send(project, run)
    assert (kinds(project, agent="stalled"), kinds(project, agent="reading")) == (["loop"], [])


def test_a_prompt_that_creeps_up_is_token_growth(project):
    run, messages = Run("creeper", seconds=20), [{"role": "user", "content": "Go."}]
    for number in range(8):
        node = run.node("agent", number, number + 0.9)
        run.call(node, number, number + 0.5, tokens=(2000 + 8000 * number, 10), input={"messages": messages})
        result = {"role": "tool", "name": "read", "tool_call_id": str(number), "content": "x" * 32_000}
        messages = [*messages, result]
    send(project, run)
    message = (
        "The prompt in agent grew from 2,000 to 58,000 tokens at step 8. The largest addition is 7 results of read"
    )
    assert found(project) == [("token_growth", "agent", f"{message}, at 225 kB.")]


def test_branches_of_one_step_do_not_grow_each_others_prompts(project):
    run = Run("mapper")
    for number, tokens in enumerate((300, 30_000, 90_000)):
        run.call(run.node("summarise", number, number + 0.9, step=1), number, number + 0.5, tokens=(tokens, 10))
    send(project, run)
    assert found(project) == []


def hanging(seconds, name="hanging"):
    run = Run(name, start=ago(seconds), seconds=None)
    run.call(run.node("plan", 0, 1), 0, 1)
    run.span("query_db", run.node("fetch", 1, None), 1, None, kind="tool")
    return run


def test_a_step_that_hangs_while_heartbeats_come_is_stuck(project):
    young, old = hanging(20, "young"), hanging(90)
    post(project, young.events + old.events, alive=[young.id, old.id])
    [(kind, node, message)] = wait_for(lambda: found(project))
    assert (kind, node) == ("stuck", "fetch")
    assert message.startswith("Nothing happened in tool query_db in fetch for ") and "alive" in message
    project.drain()
    assert found(project, agent="young") == []


def test_a_node_with_a_history_is_stuck_sooner_and_a_false_alarm_is_withdrawn(project):
    usual = [Run("hanging", start=ago(3600)) for _ in range(20)]
    for run in usual:
        run.call(run.node("plan", 0, 1), 0, 1)
        run.node("fetch", 1, 1.2)
    send(project, *usual)
    late = hanging(15)
    send(project, late)
    [(kind, _, message)] = found(project)
    assert kind == "stuck" and "usually takes" in message
    # It had ended long ago, and only the news was late.
    post(project, [event | {"type": "end", "ended_at": late.time(1.2), "status": "ok"} for event in late.events])
    project.drain()
    assert found(project) == []


def test_a_run_whose_heartbeats_stop_is_a_dead_process_until_it_is_heard_again(project):
    from ingest.tasks import close_quiet_runs

    run = hanging(40)
    send(project, run)
    with tenant(project.id):
        Trace.objects.filter(project_id=project.id).update(heard_at=ago(35))
    close_quiet_runs()
    [(kind, node, message)] = wait_for(lambda: found(project))
    assert (kind, node) == ("dead_process", "fetch") and "during tool query_db" in message
    post(project, [], alive=[run.id])
    wait_for(lambda: found(project) == [])


def test_a_client_with_no_heartbeat_is_told_that_its_process_may_be_dead(project):
    from insights.findings.tasks import examine_silent_runs

    trace, node = "0199aaaa-0000-7000-8000-000000000001", "0199aaaa-0000-7000-8000-000000000002"
    start = {"trace_id": trace, "run_type": "chain", "start_time": ago(57).isoformat()}
    place = {"langgraph_node": "fetch", "langgraph_step": 1, "langgraph_checkpoint_ns": "fetch:1"}
    runs = [
        {**start, "id": trace, "name": "shop"},
        {**start, "id": node, "name": "fetch", "parent_run_id": trace, "extra": {"metadata": place}},
    ]
    project.http.post("/runs/batch", json={"post": runs}).raise_for_status()
    project.drain()
    with tenant(project.id):
        Trace.objects.filter(project_id=project.id).update(heard_at=ago(57))
    [(kind, node, message)] = wait_for(lambda: examine_silent_runs() or found(project), every=0.5)
    assert (kind, node) == ("stuck", "fetch") and "no heartbeat" in message


def retrying(failures, start):
    run = Run(start=start)
    for number in range(failures):
        run.call(None, number, number + 0.5, tokens=None, status="error", message="RateLimitError: slow down")
    run.call(None, 5, 6)
    return run


@pytest.mark.parametrize(("failures", "expected"), [(3, []), (4, ["retry_storm"])])
def test_more_failures_than_an_ordinary_retry_are_a_storm(project, failures, expected):
    send(project, retrying(failures, ago(30)))
    assert kinds(project) == expected


@pytest.mark.parametrize("second", [10, 57])  # at 57, the calls that succeed end in the next minute
@pytest.mark.parametrize(("healthy", "expected"), [(0, ["retry_storm"] * 8), (60, [])])
def test_many_runs_that_each_retry_are_a_storm_unless_they_are_a_small_share(project, healthy, expected, second):
    start = ago(120).replace(second=second, microsecond=0)
    send(project, *(retrying(2, start) for _ in range(8)), *(retrying(0, start) for _ in range(healthy)))
    assert kinds(project) == expected


def test_a_failed_tool_message_counts_only_where_it_was_made(project):
    failure = {"type": "tool", "name": "pay", "tool_call_id": "c1", "status": "error", "content": "Card declined."}
    made, inherited = Run("made"), Run("inherited")
    made.node("tools", input={"messages": []}, output={"messages": [failure]})
    inherited.node("team", input={"messages": [failure]}, output={"messages": [failure, ["ai", "Sorry."]]})
    send(project, made, inherited)
    assert found(project) == [("tool_error", "tools", "Tool pay failed: Card declined.")]


def test_an_end_that_travels_apart_from_its_start_is_judged_alike(project):
    looping, inventing = polling(10), Run("inventing")
    refusal = {"type": "tool", "tool_call_id": "c", "status": "error", "content": "Error: fly is not a valid tool"}
    inventing.node("tools", output={"messages": [refusal]})
    events = looping.events + inventing.events
    late = ("ended_at", "status", "output")
    post(project, [{key: e[key] for key in e if key not in late} | {"type": "start"} for e in events[::2]])
    ends = [{key: e[key] for key in e if key in ("type", "trace_id", "span_id", *late)} for e in events[::2]]
    post(project, ends + events[1::2])
    project.drain()
    assert sorted(kinds(project)) == ["loop", "unknown_tool"]
    assert "job_status 10 times" in found(project, kind="loop")[0][2]


def priced(tokens, seconds=1):
    run = Run("mixed", seconds=seconds + 1)
    run.call(run.node("answer", 0, seconds), 0, seconds, tokens=(tokens, 100))
    return run


def test_a_rare_but_known_kind_of_run_is_no_outlier(project):
    send(project, *(priced(500) for _ in range(45)), *(priced(9000, seconds=30) for _ in range(5)))
    assert found(project) == []
    send(project, priced(90_000, seconds=300))
    assert sorted(kinds(project)) == ["cost_outlier", "latency_outlier"]
    assert "prompts of 90,000 tokens instead of 1,350" in found(project, kind="cost_outlier")[0][2]


def turn(number, question, history=(), kept=True, **fields):
    messages = [*history, ["user", question]]
    final = {"messages": [*messages, ["ai", "Noted."]] if kept else []}
    start = T0 + timedelta(minutes=number)
    run = Run("chat", start=start, thread_id="t", input={"messages": messages[-1:]}, output=final, **fields)
    run.node("agent", input={"messages": messages})
    return run


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {"question": "And now?"}, ["lost_history"]),
        ({}, {"question": "而且" * 100}, ["lost_history"]),
        ({}, {"question": "And now?", "history": [["ai", "Noted."]]}, []),
        ({}, {"question": "Hello."}, []),
        ({"kept": False}, {"question": "And now?"}, []),
        ({"status": "error"}, {"question": "And now?"}, []),
    ],
    ids=["forgot", "forgot-long-question", "trimmed", "retried", "cleared-on-purpose", "after-a-failure"],
)
def test_lost_history(project, first, second, expected):
    send(project, turn(0, "Hello.", **first))
    send(project, turn(1, **second))
    assert kinds(project) == expected
