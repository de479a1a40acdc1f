"""How deep a parser reads depends on the stack, and is far beyond what Python's own recursion can follow."""

import json

import pytest

from tests.data.support import holding
from tests.support.spans import Run, get

SECRET = "sk-" + "Zq7x" * 12


@pytest.mark.parametrize("depth", [400, 900, 5000, 20_000])
@pytest.mark.parametrize("as_text", [False, True])
def test_deeply_nested_content_is_masked_and_breaks_no_page(project, depth, as_text):
    deep = '{"a":[' * (depth // 2) + f'"zebra {SECRET}"' + "]}" * (depth // 2)
    said = {"messages": [{"role": "tool", "tool_call_id": "c", "status": "error", "content": "DEEP"}], "more": "DEEP"}
    run = Run(input=said, output="DEEP", attributes={"deep": "DEEP"}, thread_id="t")
    node = run.node("tools", input=said, output=said | {"more": ["DEEP"]})
    run.call(node, input=said, output="DEEP")
    body = json.dumps({"events": run.events}).replace('"DEEP"', json.dumps(deep) if as_text else deep)
    reply = project.http.post("/v1/events", content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, reply.json().get("rejected")) == (202, [])
    assert project.drain()["failed"] == 0
    assert holding(project.id, SECRET) == set()
    assert [trace["id"] for trace in get(project, "traces", q="zebra")["results"]] == [run.id]
    parts = ["", "/search?q=zebra", "/export", "/export?format=html", "/cost", f"/graph/steps/{node['span_id']}"]
    paths = [f"traces/{run.id}{part}" for part in [*parts, *(f"/spans/{event['span_id']}" for event in run.events)]]
    paths += [f"export/spans?format={name}" for name in ("jsonl", "csv", "parquet")]
    assert [path for path in paths if project.api.get(path).status_code != 200] == []
