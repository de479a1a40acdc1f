import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenants.db import tenant
from tests.support.spans import T0, Run, get, send
from traces import filters, search
from traces.models import Thread


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project()
    refund = Run("support", user_id="ann", thread_id="a/b:中", tags=["beta"], metadata={"plan": "pro"}, seconds=2)
    node = refund.node("plan", input={"messages": [{"role": "user", "content": "我的订单到哪里了 Đơn hàng\nrefunded"}]})
    refund.call(node, model="gpt-4.1-2025-04-14", tokens=(100_000, 10), output="Привет, दुनिया!")
    refund.span("lookup_order", refund.node("act"), kind="tool", output=json.dumps({"city": "Hà Nội", "id": "A-17"}))
    broken = Run("my research", T0 + timedelta(hours=1), status="error", message="Timeout", user_id="bo")
    broken.call(model="homemade", input="C:\\temp\\notes refunded")
    idle = Run("support", T0 + timedelta(hours=2), seconds=100)
    send(project, refund, broken, idle)
    for run, name, value in (
        (refund, "helpful", 0.9),
        (broken, "helpful", 0.1),
        (idle, "ok", True),
        (idle, "mood", "calm"),
    ):
        assert project.api.post("scores", json={"trace_id": run.id, "name": name, "value": value}).status_code == 201
    project.names = {refund.id: "refund", broken.id: "broken", idle.id: "idle"}
    return project


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({}, "idle broken refund"),
        ({"sort": "-cost_usd"}, "refund idle broken"),
        ({"sort": "cost_usd"}, "idle refund broken"),
        ({"sort": "-duration_ms"}, "idle broken refund"),
        ({"status": "error"}, "broken"),
        ({"agent": "support", "user_id": "ann", "tag": "beta", "thread_id": "a/b:中"}, "refund"),
        ({"model": "gpt-4.1"}, "refund"),
        ({"from": "2026-08-03T13:00:00Z", "to": "2026-08-03T16:00:00+02:00"}, "broken"),
        ({"q": "订单"}, "refund"),
        ({"q": "单到哪"}, "refund"),
        ({"q": "了"}, "refund"),
        ({"q": "单订"}, ""),
        ({"q": "ПРИВЕТ दुनिया"}, "refund"),
        ({"q": "nội A-17"}, "refund"),
        ({"q": "refunded"}, "broken refund"),
        ({"q": "temp notes"}, "broken"),
        ({"q": "timeout"}, "broken"),
        ({"q": "'&|!"}, ""),
        ({"filter": "Status:ok cost>0.1 model:gpt-4.1 meta.plan:pro refunded"}, "refund"),
        ({"filter": 'agent:"my research"'}, "broken"),
        ({"filter": "-user:ann -status:error"}, "idle"),
        ({"filter": "refunded -tag:beta"}, "broken"),
        ({"filter": "duration >= 10s tokens<2k"}, "idle broken"),
        ({"filter": "node:plan tool:lookup_order edge:plan>act ending:act"}, "refund"),
        ({"filter": "score.helpful<0.5"}, "broken"),
        ({"filter": "score.ok:true score.mood:calm"}, "idle"),
    ],
)
def test_filters(shop, query, found):
    assert " ".join(shop.names[trace["id"]] for trace in get(shop, "traces", **query)["results"]) == found


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({"filter": "cost>lots"}, "lots"),
        ({"filter": "agent>b"}, "agent"),
        ({"status": "fine"}, "fine"),
        ({"limit": 501}, "limit"),
        ({"from": "yesterday"}, "from"),
        ({"cursor": "x"}, "cursor"),
        ({"filter": "a " * 500}, "words"),
    ],
)
def test_bad_queries_name_the_cause(shop, query, named):
    reply = shop.api.get("traces", params=query)
    assert reply.status_code == 400
    assert named in reply.json()["detail"]


@given(
    st.text(
        st.sampled_from([*"ab:\"\\ <>=-.*'&!(中é\u0301𠀀"]) | st.characters(min_codepoint=1, codec="utf-8"), max_size=20
    )
)
def test_any_filter_is_answered(shop, text):
    assert shop.api.get("traces", params={"filter": f"{text} cost{text} score.{text}"}).status_code in (200, 400)


@given(st.text(min_size=1))
def test_a_quoted_value_reads_back(value):
    assert list(filters.parse(f"user:{filters.quoted(value)}")) == [filters.Term("user", value)]


def test_suggestions_complete_keys_and_values(shop):
    def suggested(prefix):
        return [each["text"] for each in get(shop, "filters", prefix=prefix)["results"]]

    assert suggested("mo") == ["model:"]
    assert suggested("agent:res") == ['agent:"my research"']
    assert suggested("meta.") == ["meta.plan:"]
    assert suggested("-meta.plan:") == ["-meta.plan:pro"]


def test_threads_and_search_within_a_trace(shop):
    thread = get(shop, "threads/a%2Fb:中")
    assert (thread["status"], thread["runs"], thread["cost_usd"]) == ("completed", 1, "0.20008")
    assert get(shop, f"traces/{thread['last_run']['id']}/search", q="hà nội")["spans"] == [f"{5:016x}"]


@pytest.mark.parametrize("sort", ["-started_at", "-cost_usd", "cost_usd", "steps"])
def test_paging_through_ties_while_runs_arrive(project, sort):
    runs = [Run() for _ in range(17)]
    for index, run in enumerate(runs):
        run.call(model="homemade" if index % 3 else "gpt-4.1")
    send(project, *runs)
    seen, url = [], f"traces?limit=4&sort={sort}"
    while url:
        page = get(project, url)
        seen += [trace["id"] for trace in page["results"]]
        url = page["next"]
        if len(seen) == 8:
            send(project, Run())
    assert len(seen) == len(set(seen))
    assert set(seen) >= {run.id for run in runs}


def test_days_follow_the_stated_zone_across_a_change_of_clocks(project):
    hours = ["2026-03-08T07:59", "2026-03-08T08:00", "2026-03-09T06:59", "2026-03-09T07:00"]
    send(project, *(Run(start=datetime.fromisoformat(hour).replace(tzinfo=UTC)) for hour in hours))
    stats = get(project, "stats", timezone="America/Los_Angeles")
    assert [(point["start"], point["traces"]) for point in stats["series"]] == [
        ("2026-03-07T00:00:00-08:00", 1),
        ("2026-03-08T00:00:00-08:00", 2),
        ("2026-03-09T00:00:00-07:00", 1),
    ]


def test_recent_minutes_and_percentiles(project):
    start = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=1)
    send(project, *(Run(start=start + timedelta(seconds=3 * n), seconds=n + 1) for n in range(100)))
    stats = get(project, "stats", interval="minute")
    assert [point["traces"] for point in stats["series"]] == [20] * 5
    for percent in (50, 95, 99):
        assert stats["totals"][f"p{percent}_ms"] == pytest.approx(percent * 1000, rel=0.02)
    ragged = {"from": (start + timedelta(seconds=10)).isoformat(), "group_by": "agent"}
    timed, untimed = (get(project, "stats", percentiles=asked, **ragged)["totals"] for asked in ("true", "false"))
    assert timed["traces"] == 96
    assert untimed == timed | {"p50_ms": None, "p95_ms": None, "p99_ms": None}


def test_a_trace_of_five_thousand_spans_is_whole_and_searchable(project):
    run = Run()
    for index in range(4999):
        run.span("step", run.root, output=f"word{index}")
    send(project, run)
    trace = get(project, f"traces/{run.id}")
    assert trace["span_count"] == len(trace["spans"]) == 5000
    assert get(project, f"traces/{run.id}/spans/{2000:016x}")["output"] == "word1998"
    words = " ".join(f"word{index}" for index in range(0, 4999, 250))
    assert len(get(project, "traces", q=words)["results"]) == 1


def test_common_words_are_found_by_walking_the_list(project):
    runs = [Run(start=T0 + timedelta(seconds=n), input=f"common n{n % 2}") for n in range(search.FEW_HITS + 5)]
    send(project, *runs)
    found = get(project, "traces", q="common", limit=3)["results"]
    assert [trace["id"] for trace in found] == [run.id for run in runs[:-4:-1]]


def test_projects_hold_the_same_trace_id_apart(make_project):
    ours, theirs = make_project(), make_project()
    run = Run("ours", input="secret")
    send(ours, run)
    send(theirs, Run("theirs", trace_id=run.id))
    assert get(theirs, f"traces/{run.id}")["name"] == "theirs"
    assert get(theirs, "traces", q="secret")["results"] == []
    assert len(get(ours, "traces", q="secret")["results"]) == 1


@pytest.mark.parametrize("many_runs", [1, 20_000])
def test_a_users_threads_are_the_same_however_busy_they_are(project, monkeypatch, many_runs):
    from traces.api import people

    turns = [("a", "ada"), ("a", "ada"), ("b", "bo"), ("b", "ada"), ("c", "bo"), (None, "ada")]
    send(project, *(Run(thread_id=thread, user_id=user) for thread, user in turns))
    monkeypatch.setattr(people, "MANY_RUNS", many_runs)
    with tenant(project.id):
        found = Thread.objects.filter(people._of_user(project.id, "ada"), project_id=project.id)
        assert sorted(found.values_list("thread_id", flat=True)) == ["a", "b"]
    assert sorted(thread["id"] for thread in get(project, "threads", user_id="bo")["results"]) == ["b", "c"]
