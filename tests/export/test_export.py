import csv
import gzip
import io
import json
from decimal import Decimal
from uuid import uuid4

import pyarrow.parquet as pq
import pytest

from ingest.writing import writing
from tenants.db import tenant
from tests import traffic
from tests.support import wait_for
from tests.support.spans import Run, get, post, send
from traces import search
from traces.export.rows import BATCH_TRACES
from traces.models import Trace

AWKWARD = {
    "text": 'a "quoted",\r\nline 中文 ' + "x" * 100_000,
    "big": 12345678901234567890123,
    "mixed": [1, "a", None, {}],
}


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project()
    project.run = Run("=HYPERLINK(1)", user_id="@ann", tags=["a"], input=AWKWARD, output="<script>alert(1)</script>")
    project.run.call(project.run.node("think"), output="-2+3")
    send(project, project.run, Run(status="error"))
    return project


def download(project, path, **params):
    return project.api.get(path, params=params).raise_for_status()


def lines(reply):
    return [json.loads(line) for line in reply.content.splitlines()]


def test_jsonl_gives_what_the_list_does(shop):
    assert lines(download(shop, "export/traces", format="jsonl")) == get(shop, "traces")["results"]
    spans = lines(download(shop, "export/spans", format="jsonl", status="ok"))
    assert [span["kind"] for span in spans] == ["agent", "node", "model"]
    assert spans[0]["input"] == AWKWARD


def test_csv_is_whole_and_safe_in_a_spreadsheet(shop):
    reply = download(shop, "export/spans", format="csv", filter="status:ok")
    assert reply.content.startswith(b"\xef\xbb\xbf")
    root, _, call = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""))
    assert (root["name"], root["user_id"], json.loads(root["input"])) == ("'=HYPERLINK(1)", "'@ann", AWKWARD)
    assert (call["cost_usd"], call["input_tokens"], call["output"]) == ("0.0028", "1000", '"-2+3"')


def test_parquet_keeps_types(shop):
    def table(path, **params):
        return pq.read_table(io.BytesIO(download(shop, path, format="parquet", **params).content)).to_pylist()

    [trace] = table("export/traces", status="ok")
    assert (trace["name"], trace["cost_usd"], trace["started_at"]) == (
        "=HYPERLINK(1)",
        Decimal("0.0028"),
        shop.run.start,
    )
    assert json.loads(table("export/spans", status="ok")[0]["input"]) == AWKWARD
    assert table("export/spans", status="stopped") == []


def test_a_report_shows_content_as_text(shop):
    page = download(shop, f"traces/{shop.run.id}/export", format="html").text
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert "12345678901234567890123" in page


def test_no_row_twice_and_none_skipped_while_more_arrive(project):
    runs = [Run(input="x" * 20_000) for _ in range(BATCH_TRACES * 2 + 1)]
    send(project, *runs)
    with project.api.stream("GET", "export/spans") as reply:
        received = reply.iter_lines()
        first = next(received)
        send(project, Run(), Run(start=runs[0].start.replace(year=2020), trace_id=runs[-1].id))
        assert sorted(json.loads(line)["trace_id"] for line in [first, *received]) == sorted(run.id for run in runs)


def test_a_cursor_gives_changes_and_deletions(project):
    kept, changed, deleted = Run(), Run(), Run()
    send(project, kept, changed, deleted)
    cursor = download(project, "export/traces").headers["x-wakeline-cursor"]
    post(project, [changed.call()])
    project.drain()
    with writing(project.id) as writer:
        writer.remove(list(Trace.objects.filter(project_id=project.id, trace_id=deleted.id)))
    reply = download(project, "export/traces", cursor=cursor)
    assert [(row["id"], "deleted" in row) for row in lines(reply)] == [(changed.id, False), (deleted.id, True)]
    assert lines(download(project, "export/traces", cursor=reply.headers["x-wakeline-cursor"])) == []


def pull(project, cursor, wanted):
    reply = download(project, "export/traces", cursor=cursor, filter=wanted)
    return [row["id"] for row in lines(reply)], reply.headers["x-wakeline-cursor"]


def test_a_cursor_waits_for_a_trace_that_search_has_yet_to_index(project):
    run = Run(tags=["refund"])
    with tenant(project.id):
        search.lock(project.id, wait=True)
        post(project, run.events)
        wait_for(lambda: get(project, "traces")["results"])
        assert [trace["id"] for trace in get(project, "traces?filter=-tag:other")["results"]] == [run.id]
        found, cursor = pull(project, 0, "tag:refund")
        assert found == []
    project.drain()
    found, cursor = pull(project, cursor, "tag:refund")
    assert found == [run.id]
    assert pull(project, cursor, "tag:refund")[0] == []


def test_a_cursor_gives_a_trace_again_when_its_scores_change(project):
    run = Run()
    send(project, run, Run())
    found, cursor = pull(project, 0, "score.helpful<0.5")
    assert found == []
    score = project.api.post("scores", json={"trace_id": run.id, "name": "helpful", "value": 0.1}).json()
    found, cursor = pull(project, cursor, "score.helpful<0.5")
    assert found == [run.id]
    project.api.delete(f"scores/{score['id']}").raise_for_status()
    found, cursor = pull(project, cursor, "")
    assert found == [run.id]
    sent = {"id": uuid4().hex, "trace_id": run.id, "name": "helpful", "value": 0.2, "created_at": score["created_at"]}
    assert post(project, [], scores=[sent])["rejected"] == []
    project.drain()
    assert pull(project, cursor, "score.helpful<0.5")[0] == [run.id]


def everything(project):
    traces = [get(project, f"traces/{trace['id']}") | {"version": 0} for trace in get(project, "traces")["results"]]
    content = {
        (row["trace_id"], row["id"]): [row[key] for key in ("input", "output", "attributes", "error")]
        for row in lines(download(project, "export/spans"))
    }
    return traces, content, get(project, "stats")


def test_an_export_imports_back_to_the_same_traces(server, make_project, tmp_path):
    source, copy = make_project(), make_project()
    for name in ("langsmith-traceable", "langfuse-interrupt", "openinference-router", "openllmetry-router"):
        traffic.replay(source, name)
    send(source, Run(input=AWKWARD))
    file = tmp_path / "spans.jsonl"
    assert "--cursor" in server.run("export", f"{source.org}/{source.slug}", "-o", str(file)).stderr
    server.run("import", f"{copy.org}/{copy.slug}", str(file), str(file))
    copy.drain()
    assert everything(copy) == everything(source)


def test_files_as_people_save_them_import_and_bad_lines_are_named(server, shop, project, tmp_path):
    otlp = [json.loads(request.body) for request in traffic.load("vercel_ai-tool").requests]
    one = json.dumps(download(shop, f"traces/{shop.run.id}/export").json(), indent=2)
    errors = download(shop, "export/spans", status="error").content
    files = {
        "pretty.json": ("\ufeff\n" + json.dumps(otlp[0], indent=4)).replace("\n", "\r\n").encode(),
        "collector.jsonl.gz": gzip.compress(json.dumps(otlp[1]).encode() + b"\n\n"),
        "one.json": one.encode(),
        "mixed.jsonl": b'{"cut off\n' + errors + download(shop, "export/traces").content.splitlines()[0],
        "wide.json": one.encode("utf-16"),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    result = server.run(
        "import", f"{project.org}/{project.slug}", *(str(tmp_path / name) for name in files), check=False
    )
    assert (result.returncode, result.stdout) == (1, "Imported 10 spans.\n")
    for cause in ("mixed.jsonl: Line 1", "Line 3: this is a trace's summary", "wide.json: it is not UTF-8"):
        assert cause in result.stderr
    assert get(project, "stats")["totals"]["traces"] == 3
