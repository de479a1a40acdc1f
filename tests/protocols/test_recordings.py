"""Each recording gives its truth over HTTP, however it is delivered."""

from collections import Counter
from decimal import Decimal

import pytest

from tests import traffic
from tests.support.spans import get

ORDERS = {"in order": list, "reversed": reversed, "twice": lambda requests: requests * 2}
COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
# These have no attribute for some counts, but their nodes' outputs hold them.
RECOVERABLE = ("openinference-runaway", "openllmetry-react", "openllmetry-runaway")


@pytest.fixture(scope="module")
def projects(make_project):
    projects = {order: make_project() for order in ORDERS}
    for order, project in projects.items():
        for name in traffic.NAMES:
            traffic.replay(project, name, ORDERS[order])
    for project in projects.values():
        assert project.drain()["failed"] == 0
    return projects


def runs_of(project, name):
    ids = {event.trace_id for event in traffic.load(name).events()}
    listed = get(project, "traces", limit=500, sort="started_at")["results"]
    return [get(project, f"traces/{trace['id']}") for trace in listed if trace["id"] in ids]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", traffic.NAMES)
def test_a_recording_gives_its_truth(projects, name, order):
    recording = traffic.load(name)
    truth, absent = recording.truth, recording.not_on_the_wire
    runs = runs_of(projects[order], name)

    assert [run["status"] for run in runs] == truth["status"]
    for field in {"thread_id", "user_id"} - set(absent):
        assert {run[field] for run in runs} == {truth[field]}
    assert sum(run["tool_errors"] for run in runs) == truth["tool_errors"]
    for run, steps in zip(runs, truth["node_steps"] or [[]] * len(runs), strict=True):
        path = iter(run["path"])
        assert [sorted(next(path) for _ in step) for step in steps] == list(map(sorted, steps))
        assert next(path, None) is None

    known = [count for count in COUNTS if name in RECOVERABLE or f"model_calls.{count}" not in absent]
    calls = [span for run in runs for span in run["spans"] if span["model_calls"]]

    def bills(calls):
        return Counter((call["model"], *(call[count] for count in known)) for call in calls)

    assert bills(calls) == bills(truth["model_calls"])
    for count in known:
        assert sum(run[count] for run in runs) == sum(call[count] for call in truth["model_calls"])
    assert all(Decimal(call["cost_usd"]) > 0 for call in calls)


def test_delivery_does_not_change_the_totals(projects):
    first, *others = [get(project, "stats")["totals"] for project in projects.values()]
    assert first["traces"] == sum(traffic.load(name).truth["traces"] for name in traffic.NAMES)
    assert others == [first, first]


@pytest.mark.parametrize("name", [name for name in traffic.NAMES if name.endswith(("-react", "-tool", "-latest"))])
def test_a_run_shows_its_words_and_its_messages(projects, name):
    project = projects["reversed"]
    (run,) = runs_of(project, name)
    last_call = [span for span in run["spans"] if span["model_calls"]][-1]
    messages = get(project, f"traces/{run['id']}/spans/{last_call['id']}")["messages"]
    if name == "otel_openai-tool":  # by default it records no content
        assert (run["question"], run["answer"]) == (None, None)
        return
    is_react = name.endswith("react")
    assert run["question"].startswith("我的订单 #A-17 到哪里了？" if is_react else "Weather in Hanoi?")
    assert run["answer"].startswith("订单 A17 已发货" if is_react else "It is 31°C and humid in Hanoi.")
    *_, asking, told = messages["input"]
    (call,), (result,) = asking["parts"], told["parts"]
    assert (asking["role"], told["role"], result["id"]) == ("assistant", "tool", call["id"])
    assert call["arguments"] == ({"order_id": "A17"} if is_react else {"city": "Hanoi"})
    assert messages["output"][-1]["parts"] == [{"type": "text", "text": run["answer"]}]


@pytest.mark.parametrize("name", ["langsmith-interrupt", "langfuse-interrupt"])
def test_an_interrupt_shows_its_question_and_the_reply(projects, name):
    paused, resumed = runs_of(projects["reversed"], name)
    assert (paused["message"], paused["resumed"]) == ("Approve this refund?", False)
    assert (resumed["question"], resumed["resumed"]) == ("approved", True)


@pytest.mark.parametrize("name", ["langfuse-router", "openinference-router", "openllmetry-router"])
def test_a_subgraph_is_named_alike_by_every_client(projects, name):
    (run,) = runs_of(projects["reversed"], name)
    nodes = [span["node"] for span in run["spans"] if span["kind"] == "node"]
    assert (run["agent"], nodes[-3:]) == ("router", ["review", "review/check", "review/polish"])


@pytest.mark.parametrize("order", ORDERS)
def test_feedback_becomes_scores(projects, order):
    (run,) = runs_of(projects[order], "langsmith-traceable")
    scores = sorted((score["name"], score["value"], score["comment"]) for score in run["scores"])
    assert scores == [("helpfulness", 0.9, "Rất hữu ích"), ("thumbs", True, "很好")]


def test_a_stream_has_its_time_to_first_token(projects):
    (run,) = runs_of(projects["in order"], "langsmith-stream")
    assert [round(span["first_token_ms"]) for span in run["spans"] if span["model_calls"]] == [620, 672]
