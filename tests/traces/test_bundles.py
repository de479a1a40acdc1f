"""Short runs share a bundle, and read the same wherever their parts are kept."""

import json
import random

import pytest

from tenants.db import tenant
from tests.data.support import holding, row_counts
from tests.support import wait_for
from tests.support.spans import Run, get, post, send
from traces import bundles
from traces.bundles import MAX_RUNS
from traces.models import Bundle, Trace
from traces.packing import compress_in_pieces, decompress_pieces
from traces.pages import PAGE_SPANS
from traces.saving import BUNDLED_CONTENT_BYTES


def chat(word, filler=""):
    run = Run(input=f"ask {word}", output=f"say {word}", tags=[word], metadata={"topic": word})
    run.call(run.node("chat"), input=f"prompt {word} {filler}")
    return run


def kept(project):
    counts = row_counts(project.id)
    return [counts.get(f"traces_{table}", 0) for table in ("bundle", "page", "chunk")]


def inputs(project):
    rows = map(json.loads, project.api.get("export/spans?format=jsonl").iter_lines())
    return {(row["trace_id"], row["id"]): row["input"] for row in rows}


def as_sent(*runs):
    return {(run.id, event["span_id"]): event.get("input") for run in runs for event in run.events}


def test_runs_fill_bundles_whether_they_come_together_or_one_by_one(project):
    runs = [chat(f"word{number}") for number in range(MAX_RUNS + 5)]
    for run in runs[:3]:
        send(project, run)
    assert kept(project) == [1, 0, 0]
    send(project, *runs[3:])
    assert kept(project) == [2, 0, 0]
    listed = {trace["id"]: trace for trace in get(project, "traces", limit=100)["results"]}
    for number, run in enumerate(runs):
        word, trace = f"word{number}", listed[run.id]
        shown = [trace[name] for name in ("question", "answer", "tags", "metadata", "models")]
        assert shown == [f"ask {word}", f"say {word}", [word], {"topic": word}, ["gpt-4.1"]]
    assert inputs(project) == as_sent(*runs)
    assert [trace["id"] for trace in get(project, "traces", q="prompt word7")["results"]] == [runs[7].id]


def test_bundles_are_read_and_changed_a_few_at_a_time(project, monkeypatch):
    send(project, *(chat(f"word{number}") for number in range(4 * MAX_RUNS)))
    monkeypatch.setattr(bundles, "HELD_AT_ONCE", 2)
    with tenant(project.id):
        traces = list(Trace.objects.order_by("id"))
        bundles.forget(project.id, traces[::2])
        found = [number for number, _ in bundles.read(project.id, [trace.id for trace in traces], bundles.CONTENTS)]
    assert sorted(found) == [trace.id for trace in traces[1::2]]


@pytest.mark.parametrize(("filler", "rows"), [(0, [1, 0, 0]), (BUNDLED_CONTENT_BYTES // 3, [1, 0, 1])])
def test_a_live_runs_parts_are_joined_when_it_ends(project, filler, rows):
    run = Run(input="start")
    for step in range(5):
        post(project, [run.node("think", input=f"step{step} {'x ' * (filler // 2)}")])
        wait_for(lambda steps=step + 1: get(project, "stats")["totals"]["spans"] == steps)
    assert kept(project) == [0, 1, 5]
    post(project, [run.root])
    project.drain()
    assert kept(project) == rows
    assert inputs(project) == as_sent(run)
    assert len(get(project, "traces", q="step0 step4 start")["results"]) == 1


def test_a_run_sent_again_adds_nothing(project):
    runs = [chat("one"), chat("two")]
    send(project, *runs)
    with tenant(project.id):
        before = list(Bundle.objects.values_list())
    send(project, *runs)
    with tenant(project.id):
        assert list(Bundle.objects.values_list()) == before


def test_a_bundled_run_can_go_on_growing(project):
    run, neighbour = chat("growing"), chat("neighbour")
    send(project, run, neighbour)
    for _ in range(5):
        late = [run.call(input=f"late{len(run.events)} {'x ' * 600}") for _ in range(PAGE_SPANS)]
        post(project, late)
        project.drain()
    assert inputs(project) == as_sent(run, neighbour)
    assert get(project, f"traces/{run.id}")["model_calls"] == 1 + 5 * PAGE_SPANS
    assert get(project, "stats")["totals"]["model_calls"] == 2 + 5 * PAGE_SPANS
    for event in (run.events[2], run.events[-1]):
        assert get(project, f"traces/{run.id}/spans/{event['span_id']}")["input"] == event["input"]
    assert len(get(project, "traces", q=f"growing late3 late{len(run.events) - 1}")["results"]) == 1
    with tenant(project.id):
        assert Bundle.objects.get().size < 3 * BUNDLED_CONTENT_BYTES


def test_erasing_a_run_leaves_its_neighbours_and_the_last_takes_the_bundle(project):
    zebra, horse = chat("zebra"), chat("horse")
    send(project, zebra, horse)
    project.api.post("erasures", json={"trace_id": zebra.id}).raise_for_status()
    assert (holding(project.id, "zebra"), holding(project.id, "horse")) == (set(), {"traces_bundle"})
    assert inputs(project) == as_sent(horse)
    project.api.post("erasures", json={"trace_id": horse.id}).raise_for_status()
    assert kept(project) == [0, 0, 0]
    send(project, mule := chat("mule"))
    assert inputs(project) == as_sent(mule)


@pytest.mark.parametrize("seed", range(20))
def test_any_first_pieces_of_a_frame_can_be_read_alone(seed):
    rng = random.Random(seed)
    values = [rng.randbytes(rng.choice((0, 1, 500, 200_000))) * rng.choice((1, 9)) for _ in range(3)]
    pieces = compress_in_pieces(values)
    for count in range(4):
        assert decompress_pieces(pieces[:count]) == values[:count]


def test_a_bundle_that_cannot_be_unpacked_is_an_error_and_no_missing_trace(project):
    from traces.api.traces import access_trace

    run = chat("zebra")
    send(project, run)
    with tenant(project.id), pytest.raises(ValueError, match="format 9"):
        # Raising rolls this back, so no worker meets it.
        Bundle.objects.filter(project_id=project.id).update(heads=b"\x09")
        access_trace(project.id, run.id)
