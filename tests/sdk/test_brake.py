import asyncio
import contextlib
import threading

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.types import RetryPolicy

import wakeline
from examples.scripted import Reply, ScriptedModel
from tests.sdk.graphs import WAYS, State, ask, build, thread
from tests.support import wait_for
from wakeline import brake

BLOCK = {"reason": "The budget is used up.", "seconds_left": 3600}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine the first answer may take longer than an application would wait for it."""
    monkeypatch.setattr(brake, "MAX_WAIT_S", 30)


@pytest.fixture
def model():
    return ScriptedModel(model="gpt-4.1", script=[Reply("Again.", input_tokens=90, output_tokens=10)])


def looping(model):
    return build("a>a", a=lambda state: {"log": [model.invoke("Hi").text]})


def hear(recorder, orders):
    """Give these orders, and wait until the SDK has them."""
    recorder.brake = orders
    for _ in range(2):
        wakeline.score("nudge", 1, trace_id="0" * 32)
        assert wakeline.flush(30)


@pytest.mark.parametrize("way", WAYS)
def test_a_step_limit_stops_the_run_which_can_resume(recorder, model, way, warnings_logged):
    graph = wakeline.watch(looping(model).compile(InMemorySaver()), limits={"steps": 3})

    for calls, given in [(3, {}), (6, None)]:
        with pytest.raises(wakeline.Stopped, match="limit of 3 steps") as raised:
            WAYS[way](graph, given, thread())
        assert len(model.billed) == len(graph.get_state(thread()).values["log"]) == calls

    assert [(span["status"], span["message"]) for span in recorder.spans(kind="agent")] == [
        ("stopped", raised.value.reason)
    ] * 2
    assert [span["status"] for span in recorder.spans(kind="node")] == ["ok"] * 6
    assert warnings_logged() == []


def swallowing(model):
    def node(state):
        for _ in range(10):
            with contextlib.suppress(Exception):
                model.invoke("Hi")

    return build("a", a=node)


def swallowing_everything(model):
    def node(state):
        for _ in range(10):
            with contextlib.suppress(BaseException):
                model.invoke("Hi")

    return build("a", a=node)


def retrying(model):
    def node(state):
        model.invoke("Hi")
        raise ConnectionError

    policy = RetryPolicy(initial_interval=0, jitter=False, max_attempts=10, retry_on=Exception)
    return StateGraph(State).add_node("a", node, retry_policy=policy).set_entry_point("a")


def in_a_subgraph_beside_another_branch(model):
    return build("a>inner a>other", inner=looping(model).compile())


def with_an_error_handler(model):
    graph = StateGraph(State).add_node("a", looping(model).compile(), error_handler=lambda state: {"log": ["handled"]})
    return graph.set_entry_point("a")


def with_fallbacks(model):
    return looping(model.with_retry().with_fallbacks([model]))


@pytest.mark.parametrize("way", ["invoke", "stream", "ainvoke"])
@pytest.mark.parametrize(
    "shape",
    [
        swallowing,
        swallowing_everything,
        retrying,
        in_a_subgraph_beside_another_branch,
        with_an_error_handler,
        with_fallbacks,
    ],
)
def test_no_node_can_get_around_a_stop(recorder, model, shape, way):
    graph = wakeline.watch(shape(model).compile(), limits={"tokens": 200})

    with pytest.raises(wakeline.Stopped, match="limit of 200 tokens"):
        WAYS[way](graph, {})

    assert len(model.billed) == 2
    assert recorder.spans()[0]["status"] == "stopped"
    assert all("status" in span for span in recorder.spans())


def test_a_stop_passes_through_a_tool_and_gathered_calls(recorder, model):
    @tool
    async def consult() -> str:
        """Ask the model, twice over."""
        await model.ainvoke("Hi")
        return str(await asyncio.gather(model.ainvoke("Hi"), return_exceptions=True))

    caller = ScriptedModel(script=[Reply(calls=[("consult", {})], input_tokens=1, output_tokens=1)])
    graph = wakeline.watch(create_agent(caller, [consult]), limits={"tokens": 100})

    with pytest.raises(wakeline.Stopped):
        asyncio.run(graph.ainvoke(ask("Go")))

    assert (len(caller.billed), len(model.billed)) == (1, 1)
    assert all("status" in span for span in recorder.spans())


def test_a_time_limit(recorder):
    graph = wakeline.watch(looping(ScriptedModel(delay_s=0.02)).compile(), limits={"seconds": 0.05})

    with pytest.raises(wakeline.Stopped, match=r"limit of 0\.05 seconds"):
        graph.invoke({})


def test_a_run_that_needs_exactly_its_limit_finishes_each_time(recorder):
    graph = wakeline.watch(build("a>b").compile(), limits={"steps": 2})

    with wakeline.span("batch"):
        assert [graph.invoke({}), graph.invoke({})] == [{"log": ["a", "b"]}] * 2


def test_a_cost_limit_uses_the_servers_sum(recorder):
    def spend(state):
        hear(recorder, {"costs": {wakeline.trace_id(): str(0.2 * (len(state["log"]) + 1))}})
        return {"log": ["spent"]}

    with pytest.raises(wakeline.Stopped, match=r"limit of \$0\.5\."):
        wakeline.watch(build("a>a", a=spend).compile(), limits={"cost_usd": 0.5}).invoke({"log": []})

    assert len(recorder.spans(kind="node")) == 3
    assert any(body["brake"]["metered"] == [recorder.one(kind="agent")["trace_id"]] for body in recorder.bodies)


@pytest.mark.parametrize(("watched", "calls"), [(None, 4), (9, 4), (2, 2)])
def test_the_lower_of_the_servers_limit_and_watchs_wins(recorder, model, watched, calls):
    recorder.brake = {"limits": {"looper": {"steps": 4}, "another": {"steps": 1}}}
    graph = looping(model).compile(name="looper")

    with pytest.raises(wakeline.Stopped):
        (wakeline.watch(graph, limits={"steps": watched}) if watched else graph).invoke({})

    assert len(model.billed) == calls


def test_the_stop_button_reaches_a_silent_run_by_heartbeat_and_spares_others(recorder):
    def wait_for_order(state):
        wakeline.flush(30)
        recorder.brake = {"stop": {wakeline.trace_id(): "Stopped by a person."}}
        asked = len(recorder.bodies)
        wait_for(lambda: len(recorder.bodies) > asked + 1)

    with pytest.raises(wakeline.Stopped, match="by a person"):
        build("a>b", a=wait_for_order).compile().invoke({})

    assert build("a>b").compile().invoke({}) == {"log": ["a", "b"]}


def test_a_new_process_learns_of_a_block_before_its_first_call_and_of_its_lifting(recorder, model):
    recorder.brake = {"blocks": [BLOCK]}

    with pytest.raises(wakeline.Stopped, match="budget is used up"):
        model.invoke("Hi")

    assert (model.billed, recorder.one(status="stopped")["kind"]) == ([], "other")
    hear(recorder, {})
    assert model.invoke("Hi").text == "Again."


@pytest.mark.parametrize("rested", [False, True])
def test_an_order_given_between_runs_refuses_the_next_call(recorder, model, monkeypatch, rested):
    monkeypatch.setattr(brake, "IDLE_POLL_S", 0.01)
    monkeypatch.setattr(brake, "REST_AFTER_S", 0 if rested else 600)
    model.invoke("Hi")
    wakeline.flush(30)

    recorder.brake, asked = {"blocks": [BLOCK]}, len(recorder.bodies)
    wait_for(lambda: rested or len(recorder.bodies) > asked + 1)

    with pytest.raises(wakeline.Stopped):
        model.invoke("Hi")


@pytest.mark.parametrize(
    ("scope", "refused"),
    [
        ({"agent": "looper"}, True),
        ({"agent": "another"}, False),
        ({"model": r"GPT-4\.1"}, True),
        ({"model": "gpt-4"}, False),
        ({"users": ["u1"]}, True),
        ({"users": ["u2"]}, False),
        ({"seconds_left": 0}, False),
    ],
)
def test_a_block_refuses_only_model_calls_in_its_scope(recorder, model, scope, refused):
    recorder.brake = {"blocks": [BLOCK | scope]}
    graph = build("a>b", b=lambda state: {"data": model.invoke("Hi")}).compile(name="looper")

    with pytest.raises(wakeline.Stopped) if refused else contextlib.nullcontext(), wakeline.context(user_id="u1"):
        graph.invoke({})

    assert len(model.billed) == (not refused)
    assert recorder.one(name="a")["status"] == "ok"


def test_a_user_not_asked_about_yet_is_checked_before_the_call(recorder, model):
    def answer(body):
        recorder.brake = {"blocks": [BLOCK | {"users": [user for user in body["brake"]["users"] if user == "spent"]}]}

    recorder.refuse = answer
    with wakeline.context(user_id="fresh"):
        model.invoke("Hi")

    with pytest.raises(wakeline.Stopped), wakeline.context(user_id="spent"):
        model.invoke("Hi")


def test_a_hand_marked_model_call_is_refused_too(recorder):
    recorder.brake = {"blocks": [BLOCK]}

    with pytest.raises(wakeline.Stopped), wakeline.span("agent"), wakeline.span("chat", kind="model"):
        pytest.fail("The block ran.")

    assert recorder.one(name="agent")["status"] == "stopped"


def test_the_agent_runs_on_when_the_server_goes_away(recorder, model, monkeypatch):
    monkeypatch.setattr(brake, "BLOCK_LIFE_S", 0.2)
    hear(recorder, {"blocks": [BLOCK]})
    recorder.refuse = lambda body: 503

    def call():
        with contextlib.suppress(wakeline.Stopped):
            return model.invoke("Hi")

    assert wait_for(call).text == "Again."
    recorder.refuse = lambda body: None


def test_a_silent_server_is_waited_for_once(recorder, model, monkeypatch):
    release = threading.Event()
    recorder.refuse = lambda body: release.wait(600) and None
    monkeypatch.setattr(brake, "MAX_WAIT_S", 0.01)
    model.invoke("Hi")
    monkeypatch.setattr(brake, "MAX_WAIT_S", 600)

    model.invoke("Hi")

    assert recorder.bodies == []
    release.set()
