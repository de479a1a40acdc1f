import json
import threading
from datetime import timedelta
from urllib.parse import quote

import httpx
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import wakeline
from insights.models import NodeLabel
from insights.status.reading import read_status
from insights.status.socket import LOOK_AGAIN_S
from tenants.db import tenant
from tenants.models import ApiKey, Project
from tenants.sockets import ACCESS_ENDED
from tests.findings.tracing import traced
from tests.support import wait_for
from tests.support.spans import T0, Run, post, send
from tests.support.tenants import add_key
from traces import sql

PUSH_WAIT_S = LOOK_AGAIN_S - 5  # so that only a push can pass


def status(project, thread, **params):
    return project.http.get(f"/api/status/{quote(thread, safe='')}", params=params)


def mint(project, thread, **body):
    reply = project.api.post("thread-tokens", json={"thread_id": thread, **body})
    assert reply.status_code == 201, reply.text
    return reply.json()["token"]


def follow(server, thread, query, **options):
    return connect(f"{server.url.replace('http', 'ws')}/ws/status/{quote(thread)}?{query}", proxy=None, **options)


@pytest.fixture
def browser_like(server):
    with httpx.Client(base_url=f"{server.url}/api/status/", headers={"Origin": "https://chat.example"}) as client:
        yield client


def test_a_real_run_is_followed_from_node_to_interrupt_to_end(server, project):
    thread, go_on = "用户:7/chat", threading.Event()
    builder = StateGraph(MessagesState)
    builder.add_node("query", lambda state: {"messages": [("ai", str(go_on.wait(60)))]})
    builder.add_node("approve", lambda state: {"messages": [("ai", interrupt("Refund it?"))]})
    builder.add_edge(START, "query").add_edge("query", "approve")
    config = {"configurable": {"thread_id": thread}}

    def until(socket, *expected):
        while ((frame := json.loads(socket.recv(PUSH_WAIT_S)))["status"], frame["name"], frame["icon"]) != expected:
            assert frame["status"] == "running"
        return frame

    with traced(project), follow(server, thread, f"token={mint(project, thread)}") as socket:
        graph = wakeline.watch(builder.compile(InMemorySaver()), "desk", labels={"query": ("Running a query", "🔎")})
        runner = threading.Thread(target=graph.invoke, args=({"messages": [("user", "Hi")]}, config))
        runner.start()
        try:
            until(socket, "running", "Running a query", "🔎")
            assert status(project, thread).json()["name"] == "Running a query"
        finally:
            go_on.set()
            runner.join()
        waiting = until(socket, "waiting", "Waiting for a reply", "✋")
        assert status(project, thread, after=waiting["trace_id"]).status_code == 404
        graph.invoke(Command(resume="yes"), config)
        done = until(socket, "completed", "Done", "✅")
        assert status(project, thread, after=waiting["trace_id"]).json() == done


@pytest.mark.parametrize("thread", ["a:b", "org/7/chat/", "会话 一", "a?b#c%20d", "x" * 900, "a\nb"])
def test_any_id_works(project, browser_like, thread):
    run = Run(thread_id=thread)
    send(project, run)
    expected = {"status": "completed", "name": "Done", "icon": "✅", "trace_id": run.id}
    assert status(project, thread).json() == expected | {"timestamp": "2026-08-03T12:00:10Z"}
    assert browser_like.get(f"./{quote(thread)}", params={"token": mint(project, thread)}).json()["trace_id"] == run.id


def test_an_id_that_the_project_masks_still_works(server, project):
    thread = "ada@example.com:1"
    Project.objects.filter(pk=project.id).update(mask_emails=True)
    with follow(server, thread, f"token={mint(project, thread)}") as socket:
        send(project, Run(thread_id=thread))
        assert json.loads(socket.recv(PUSH_WAIT_S)) == status(project, thread).json()
    assert "ada@" not in project.api.get("traces").text


def test_the_newest_run_speaks_and_an_earlier_turn_can_be_left_out(project):
    old, new = Run(thread_id="t"), Run(start=T0 + timedelta(minutes=1), thread_id="t", status="cancelled")
    assert status(project, "t").status_code == 404
    send(project, old)
    assert status(project, "t", after=old.id).status_code == 404
    assert status(project, "t", since=new.time(0)).status_code == 404
    send(project, new)
    for params in ({}, {"after": old.id}, {"since": new.time(0)}):
        assert status(project, "t", **params).json()["status"] == "failed"
    assert status(project, "t", since="soon").status_code == 400


def test_labels_fall_back_from_the_node_to_its_subgraph_to_the_defaults(project):
    runs = {name: Run("desk", seconds=None, thread_id=name) for name in ("starting", "unknown", "inner")}
    runs["unknown"].node("plan", 1, None)
    outer = runs["inner"].node("review", 1, None)
    place = {"node": "polish", "checkpoint_ns": f"{outer['checkpoint_ns']}|polish:1"}
    runs["inner"].span("polish", outer, 2, None, kind="node", **place)
    send(project, *runs.values())

    def names():
        return [status(project, thread).json()["name"] for thread in runs]

    assert names() == ["Starting", "Thinking", "Thinking"]
    with tenant(project.id):
        for node, name in {"__start__": "Hello", "*": "Working", "review": "Reviewing"}.items():
            NodeLabel.objects.create(project_id=project.id, agent="desk", node=node, name=name)
        NodeLabel.objects.create(project_id=project.id, agent="another", node="plan", name="Planning")
    assert names() == ["Hello", "Working", "Reviewing"]


def test_a_token_opens_one_thread_of_one_project_and_nothing_else(server, project, make_project, browser_like):
    other = make_project()
    send(project, Run(thread_id="mine"), Run(thread_id="theirs"))
    token = mint(project, "mine")
    bearer = {"Authorization": f"Bearer {token}"}
    assert browser_like.get("mine", headers=bearer).status_code == 200
    assert browser_like.get("theirs", headers=bearer).status_code == 404
    assert browser_like.get("mine", params={"token": mint(other, "mine")}).status_code == 404
    assert status(other, "mine").status_code == 404
    assert project.api.get("traces", headers=bearer).status_code == 401
    assert project.api.post("thread-tokens", json={"thread_id": "theirs"}, headers=bearer).status_code == 401
    for wrong in (token[:-2], "wlt_é", project.key):
        assert browser_like.get("mine", params={"token": wrong}).status_code == 401
    assert browser_like.get("mine", headers={"x-api-key": add_key(project.id, "ingest")}).status_code == 403
    for thread, query in (("theirs", f"token={token}"), ("mine", ""), ("mine", f"token={project.key}")):
        with pytest.raises(InvalidStatus):
            follow(server, thread, query)


def test_another_site_may_read_the_answer_to_a_token_but_not_to_a_key(project, browser_like):
    send(project, Run(thread_id="t"))
    preflight = browser_like.options("t", headers={"Access-Control-Request-Headers": "authorization"})
    assert preflight.status_code == 204 and "Authorization" in preflight.headers["access-control-allow-headers"]
    for secret, allowed in ((mint(project, "t"), "*"), ("wlt_old", "*"), (project.key, None)):
        reply = browser_like.get("t", headers={"Authorization": f"Bearer {secret}"})
        assert reply.headers.get("access-control-allow-origin") == allowed
        assert reply.headers["cache-control"] == "no-store"


def test_a_token_ends_when_it_expires_or_its_key_is_revoked(server, project, browser_like):
    send(project, Run(thread_id="t"))
    brief, lasting = mint(project, "t", expires_in_s=1), mint(project, "t")
    assert project.api.post("thread-tokens", json={"thread_id": "t", "expires_in_s": 10**6}).status_code == 400
    wait_for(lambda: "expired" in browser_like.get("t", params={"token": brief}).text)
    with follow(server, "t", f"token={lasting}") as socket:
        assert json.loads(socket.recv(PUSH_WAIT_S))["status"] == "completed"
        ApiKey.objects.filter(project_id=project.id).delete()
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(PUSH_WAIT_S)
    assert closed.value.rcvd.code == ACCESS_ENDED
    assert browser_like.get("t", params={"token": lasting}).status_code == 401
    assert lasting not in server.log


def test_a_socket_with_a_key_hears_only_of_its_threads_next_turn(server, project):
    old, new = Run(thread_id="t"), Run(start=T0 + timedelta(minutes=1), thread_id="t")
    send(project, old)
    with follow(server, "t", f"after={old.id}", additional_headers={"x-api-key": project.key}) as socket:
        send(project, Run(thread_id="other"))
        post(project, new.events)
        assert json.loads(socket.recv(PUSH_WAIT_S))["trace_id"] == new.id


def test_the_status_is_one_read_by_index(project, monkeypatch):
    send(project, Run(thread_id="t"))
    statements, run = [], sql.run
    monkeypatch.setattr(sql, "run", lambda *query: statements.append(query) or run(*query))
    assert read_status(Project.objects.get(pk=project.id), "t", None, None).status == "completed"
    [(statement, parameters)] = statements
    with tenant(project.id):
        run("SET LOCAL enable_seqscan = off")  # the tests' tables are small enough to scan
        run("SET LOCAL enable_sort = off")
        plan = str(run(f"EXPLAIN {statement}", parameters))
    assert "Seq Scan" not in plan and "Sort" not in plan
