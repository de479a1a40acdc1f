import gc
import threading
from collections import Counter

import pytest

import wakeline
from examples.scripted import ScriptedModel
from tests.sdk.graphs import build
from tests.sdk.recorder import Recorder
from tests.support import free_port, wait_for
from wakeline import lifecycle, outbox, sender, spans


@wakeline.trace
def work(value=None):
    return value


def senders():
    return [thread for thread in threading.enumerate() if thread.name == "wakeline-sender"]


def test_events_go_by_themselves_and_a_quick_span_is_one_event(recorder):
    for number in range(50):
        work(number)

    wait_for(lambda: len(recorder.received(status="ok")) == 50)
    assert len(recorder.sent("events")) <= 50 + len(recorder.bodies)
    assert len(recorder.bodies) < 25
    assert recorder.bodies[0]["service"] == "shop"


def test_the_host_steps_aside_only_for_a_sender_that_is_overdue(recorder, monkeypatch):
    pauses, answer = [], threading.Event()
    monkeypatch.setattr(sender, "sleep", pauses.append)
    with monkeypatch.context() as patient:
        patient.setattr(sender, "OVERDUE_S", 60)
        work(0)
        assert wakeline.flush()
    assert pauses == []

    recorder.refuse = lambda body: None if answer.wait(30) else 500
    try:
        wait_for(lambda: work(0) or pauses)
    finally:
        answer.set()
    assert wakeline.flush()


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_fault_is_retried(recorder, warnings_logged, status):
    answers = iter([status, status])
    recorder.refuse = lambda body: next(answers, None) if body["events"] else None

    work(1)

    assert recorder.one()["output"] == 1
    assert len(warnings_logged()) == 1


def test_events_wait_as_long_as_the_server_asks_while_heartbeats_go_on(recorder):
    tries = []
    recorder.retry_after = "30"
    recorder.refuse = lambda body: (tries.append(body) or 429) if body["events"] else None

    with wakeline.span("slow"):
        wait_for(lambda: tries and len(recorder.sent("alive")) >= 2)
        assert not wakeline.flush(0.1)

    assert len(tries) == 1
    recorder.refuse = lambda body: None


def test_a_server_that_comes_up_late_gets_everything(warnings_logged):
    port = free_port()
    wakeline.init(f"http://127.0.0.1:{port}/", " key\n")
    build("a>b").compile().invoke({})
    assert not wakeline.flush(0.05)
    wait_for(warnings_logged)

    recorder = Recorder(port)

    assert len(recorder.spans(status="ok")) == 3
    recorder.close()


def test_a_batch_that_always_breaks_the_server_does_not_block_the_rest(recorder, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_BACKOFF_S", 0)
    monkeypatch.setattr(sender, "MAX_SERVER_ERRORS", 3)
    recorder.refuse = lambda body: 500 if "poison" in str(body) else None

    work("poison")
    assert not wakeline.flush(30)
    work("fine")

    assert recorder.one(status="ok")["output"] == "fine"


def test_a_hanging_server_does_not_hold_up_the_host(recorder):
    release = threading.Event()
    recorder.refuse = lambda body: release.wait(60) and None
    model = ScriptedModel()

    for _ in range(20):
        build("a", a=lambda state: {"data": model.invoke("Hi")}).compile().invoke({})

    assert recorder.bodies == []
    release.set()
    assert len(recorder.spans(kind="model", status="ok")) == 20


def test_a_wrong_key_logs_one_clear_line(recorder, warnings_logged):
    recorder.refuse = lambda body: 401

    for _ in range(3):
        work()
        assert not wakeline.flush(30)
    wakeline.shutdown()

    [line] = warnings_logged()
    assert "refused the API key (401)" in line


@pytest.mark.parametrize(
    ("url", "key", "cause"),
    [
        ("http://127.0.0.1:1", "", "set WAKELINE_API_KEY"),
        ("localhost:8000", "key", "WAKELINE_URL must look like"),
        ("http://127.0.0.1:port", "key", "WAKELINE_URL must look like"),
        ("http://127.0.0.1:1", "“key”", "characters that no key has"),
    ],
)
def test_bad_settings_turn_tracing_off_and_say_why(warnings_logged, url, key, cause):
    wakeline.init(url, key)

    assert work(1) == 1
    [line] = warnings_logged()
    assert cause in line


def test_batches_are_split_by_size_and_again_when_the_server_asks(recorder):
    recorder.refuse = lambda body: 413 if len(str(body)) > 1_000_000 else None

    for size in [200_000] * 12 + [2_000_000]:
        work("x" * size)

    assert not wakeline.flush(30)
    *whole, too_big = recorder.received(status="ok")
    assert [len(span["output"]) for span in whole] == [200_000] * 12
    assert too_big["output"].startswith("[dropped")


def test_a_full_outbox_drops_content_then_spans_and_keeps_usage(recorder, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_CONTENT_BYTES", 5_000)
    monkeypatch.setattr(outbox, "MAX_ITEMS", 30)
    release = threading.Event()
    recorder.refuse = lambda body: release.wait(60) and None
    model = ScriptedModel(script=["x" * 1_000])
    graph = build("a", a=lambda state: {"data": model.invoke("Hi")}).compile()

    for _ in range(20):
        graph.invoke({})
    release.set()

    assert not wakeline.flush(30)
    calls = recorder.received(kind="model")
    assert [call["usage"]["output_tokens"] for call in calls] == [each["output_tokens"] for each in model.billed]
    assert "xxx" in str(calls[0]["output"])
    assert calls[-1]["output"].startswith("[dropped")
    assert len(recorder.received(kind="node")) == 5
    assert len(recorder.received(kind="agent", status="ok")) == 20
    assert sum(body.get("dropped", 0) for body in recorder.bodies) == lifecycle.client.sender.outbox.dropped > 30


def test_five_thousand_runs_leave_nothing_behind(recorder, collected):
    ended = Counter()
    recorder.refuse = lambda body: ended.update(event["type"] for event in body.pop("events"))
    graph = build("a").compile()
    wait_for(lambda: not senders())

    for number in range(5_000):
        work() if number % 10 else graph.invoke({})

    assert wakeline.flush(60)
    assert ended["end"] == 5_500
    assert len(senders()) == 1
    collected()
    assert not [each for each in gc.get_objects() if type(each) in (spans.Span, spans.Run, outbox.Item)]


def test_a_process_that_ends_at_once_delivers_and_imports_little(recorder, run_python):
    ran = run_python(
        """
        import sys, wakeline
        print(sorted({"msgspec", "zstandard", "http.client", "langchain_core", "inspect"} & set(sys.modules)))
        sys.modules["langchain_core"] = None  # as if it were not installed
        wakeline.init()
        with wakeline.span("last words"):
            pass
        """,
        recorder.url,
    )

    assert (ran.stdout, ran.stderr) == ("[]\n", "")
    assert recorder.one(name="last words")["status"] == "ok"


def test_a_span_still_open_at_shutdown_is_cancelled(recorder):
    stream = build("a>b").compile().stream({})
    next(stream)

    wakeline.shutdown()

    assert recorder.one(kind="agent")["status"] == "cancelled"


def test_a_process_whose_server_is_down_exits_normally(run_python):
    code = "import sys, wakeline; sys.modules['langchain_core'] = None; wakeline.init(); wakeline.trace(print)('done')"

    ran = run_python(code, f"http://127.0.0.1:{free_port()}")

    assert (ran.returncode, ran.stdout) == (0, "done\n")
    assert "could not send its last 2 events" in ran.stderr


def test_after_a_fork_each_span_arrives_once(recorder, run_python):
    ran = run_python(
        """
        import multiprocessing, os, sys, wakeline
        sys.modules["langchain_core"] = None
        wakeline.init()
        work = lambda name: wakeline.trace(lambda: None, name=name)()
        work("sent before")
        assert wakeline.flush(60)
        work("queued before")
        with wakeline.span("around"):
            child = os.fork()
            work("parent" if child else "child")
        assert wakeline.flush(60)
        if child:
            assert os.wait()[1] == 0
            worker = multiprocessing.get_context("fork").Process(target=work, args=["worker that never flushes"])
            worker.start()
            worker.join()
        """,
        recorder.url,
    )

    assert ran.returncode == 0, ran.stderr
    found = recorder.received(status="ok")
    names = ["around", "child", "parent", "queued before", "sent before", "worker that never flushes"]
    assert sorted(span["name"] for span in found) == names
    assert sum(event["type"] == "end" for event in recorder.sent("events")) == len(found)
    assert recorder.one(name="child")["parent_id"] == recorder.one(name="around")["span_id"]
