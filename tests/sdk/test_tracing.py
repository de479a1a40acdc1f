import asyncio
import inspect
import uuid
from decimal import Decimal

import pytest
from opentelemetry.sdk.trace import TracerProvider

import wakeline
from examples import agents
from tests.sdk.graphs import ask, build, tree


@wakeline.trace
def helper(number):
    return number


def test_a_function_shows_its_arguments_and_result(recorder):
    class Shop:
        @wakeline.trace(name="find", kind="tool")
        def lookup(self, order_id, *more, fresh=False):
            return {"order": helper(order_id)}

    assert Shop().lookup(7, 8, fresh=True) == {"order": 7}

    span = recorder.one(name="find", kind="tool")
    assert (span["input"], span["output"]) == ({"order_id": 7, "args": [8], "fresh": True}, {"order": 7})
    assert tree(recorder.spans()) == [("find", ["helper"])]


def test_class_and_static_methods_and_an_unknown_kind(recorder):
    class Shop:
        @wakeline.trace("opening", kind="chain")
        @classmethod
        def open(cls, hour):
            return cls.double(hour)

        @wakeline.trace
        @staticmethod
        def double(number):
            return 2 * number

    assert Shop().open(4) == 8

    assert tree(recorder.spans(kind="other", output=8)) == [("opening", ["double"])]


def test_everything_works_without_init():
    with wakeline.context(user_id="u1"), wakeline.span("block") as step:
        step.set(output=1)
        wakeline.score("good", True)
        assert (helper(3), wakeline.trace_id(), step.trace_id) == (3, None, None)
    assert wakeline.flush()


def test_a_block_can_be_a_model_call(recorder):
    with wakeline.span("chat", kind="model", model="gpt-4.1", input="Hi") as call:
        call.set(output="Hello", usage={"input_tokens": 9, "output_tokens": 2}, attributes={"region": "eu"})

    span = recorder.one(span_id=call.id, trace_id=call.trace_id, model="gpt-4.1", input="Hi", output="Hello")
    assert (span["usage"], span["attributes"]) == ({"input_tokens": 9, "output_tokens": 2}, {"region": "eu"})


def test_an_error_whose_text_cannot_be_read_still_passes_through(recorder):
    class Odd(Exception):
        def __str__(self):
            raise RuntimeError

    with pytest.raises(Odd), wakeline.span("block"):
        raise Odd

    assert recorder.one(status="error")["message"] == "Odd"


def test_contexts_nest(recorder):
    with wakeline.context(user_id="u1", tags=["beta"], metadata={"plan": "pro", "big": {"left": "out"}}):
        with wakeline.context(thread_id=uuid.UUID(int=1), tags="eu", agent="concierge"):
            agents.support().invoke(ask("Hi"), {"tags": ["web"]})
        helper(1)
    helper(2)

    root = recorder.one(agent="concierge", user_id="u1", thread_id=str(uuid.UUID(int=1)))
    assert (root["tags"], root["metadata"]) == (["beta", "eu", "web"], {"plan": "pro"})
    assert recorder.one(output=1)["tags"] == ["beta"]
    assert "user_id" not in recorder.one(output=2)


def test_a_clock_gives_the_times_and_only_finished_spans_are_sent(recorder):
    with wakeline.context(clock=iter(range(1, 9)).__next__), wakeline.span("outer"):
        wakeline.flush()
        helper(1)

    assert [(span["started_at"], span["ended_at"]) for span in recorder.spans()] == [(1e6, 4e6), (2e6, 3e6)]
    assert ({event["type"] for event in recorder.sent("events")}, recorder.sent("alive")) == ({"end"}, [])


@wakeline.trace
def count():
    for number in range(5):
        yield helper(number)


@wakeline.trace
async def count_slowly():
    for number in range(5):
        yield helper(number)


def take_two():
    numbers = count()
    return [next(numbers), helper("between"), next(numbers)]


async def await_two():
    numbers = count_slowly()
    return [await anext(numbers), helper("between"), await anext(numbers)]


@pytest.mark.parametrize("take", [take_two, lambda: asyncio.run(await_two())])
def test_a_generator_dropped_after_two_items(recorder, take):
    assert take() == [0, "between", 1]

    generator = recorder.spans()[0]
    assert (generator["status"], generator["output"]) == ("cancelled", [0, 1])
    assert tree(recorder.spans()) == [(generator["name"], ["helper", "helper"]), "helper"]


def test_a_generator_keeps_its_whole_protocol(recorder):
    @wakeline.trace
    def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"
        return "done"

    talk = echo()
    assert [next(talk), talk.send("hi"), talk.throw(KeyError())] == ["ready", "hi", "caught"]
    with pytest.raises(StopIteration, match="done"):
        next(talk)

    assert recorder.one(status="ok")["output"] == ["ready", "hi", "caught"]
    assert inspect.isgeneratorfunction(echo)
    assert inspect.isasyncgenfunction(count_slowly)


def test_scores(recorder, warnings_logged):
    run_id = uuid.uuid4()
    with wakeline.span("answer") as step:
        wakeline.score("grounded", True, span_id=step.id, comment="Cites the policy")
    wakeline.score("stars", Decimal("4.5"), trace_id=run_id)
    wakeline.score("tone", "curt", trace_id=step.trace_id)
    wakeline.score("lost", 1)
    wakeline.score("odd", float("nan"), trace_id=run_id)
    wakeline.score("odder", None, trace_id=run_id)

    assert wakeline.flush()
    assert [(score["name"], score["value"], score["trace_id"]) for score in recorder.sent("scores")] == [
        ("grounded", True, step.trace_id),
        ("stars", 4.5, run_id.hex),
        ("tone", "curt", step.trace_id),
    ]
    assert len(warnings_logged()) == 3


def hide(value):
    if isinstance(value, dict):
        return {key: hide(item) for key, item in value.items()}
    if isinstance(value, list):
        return [hide(item) for item in value]
    return value.replace("4111", "****") if isinstance(value, str) else value


def test_the_mask_sees_everything_that_could_hold_users_text(recorder):
    wakeline.init(recorder.url, "key", mask=hide)
    card = "41" + "11"
    question = ask(f"My card {card} was charged")

    with pytest.raises(ValueError, match=card), wakeline.context(metadata={"card": card}), wakeline.span("a") as step:
        step.set(attributes={"card": card})
        assert card in agents.support().invoke(question)["messages"][0].text
        wakeline.score("note", card, comment=card)
        raise ValueError(card)

    texts = ("input", "output", "message", "error", "metadata", "value", "comment")
    sent = str([item.get(name) for item in recorder.spans() + recorder.sent("scores") for name in texts])
    assert (f"card {card}" in sent, f"'{card}'" in sent, f": {card}" in sent) == (False, False, False)
    assert recorder.one(name="a")["attributes"] == {"card": "****"}
    assert "My card **** was charged" in sent


def test_a_mask_that_raises_lets_nothing_through(recorder, caplog):
    wakeline.init(recorder.url, "key", mask=lambda value: 1 / 0)

    assert helper("secret") == "secret"

    assert recorder.one(name="helper")["input"] == "[left out: the mask raised an error]"
    assert "secret" not in str(recorder.bodies)
    assert len(caplog.records) == 1
    caplog.clear()


def test_a_run_joins_the_active_opentelemetry_trace(recorder):
    with TracerProvider().get_tracer("gateway").start_as_current_span("POST /chat") as outer:
        build("a").compile().invoke({})

    ids = outer.get_span_context()
    root, node = recorder.spans(trace_id=f"{ids.trace_id:032x}")
    assert (root["parent_id"], root["entry"], node["parent_id"]) == (f"{ids.span_id:016x}", True, root["span_id"])


def test_a_run_joins_a_traceparent_header_if_it_is_one(recorder):
    for header in (f"00-{'ab' * 16}-{'cd' * 8}-01", f"00-{'00' * 16}-{'cd' * 8}-01", "nonsense"):
        with wakeline.context(traceparent=header):
            helper(1)

    assert [span.get("parent_id") for span in recorder.spans()] == ["cd" * 8, None, None]
    assert recorder.spans()[0]["trace_id"] == "ab" * 16
