"""An agent that imports a supplier's stock list, and runs away when the import never leaves the queue."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.tools import tool

import wakeline
from examples.agents.tool_loop import tool_loop
from examples.conditions import Conditions
from examples.scripted import Reply, ScriptedModel

HEALTHY_REQUEST = "Import tonight's stock list."
RUNAWAY_REQUEST = "Import the stock list from the legacy warehouse."
RECURSION_LIMIT = 80


def _next_move(messages: list[BaseMessage]) -> Reply:
    results = [message.text for message in messages if message.type == "tool"]
    if not results:
        return Reply(calls=[("start_import", {"source": "legacy" if "legacy" in messages[-1].text else "supplier"})])
    if results[-1].startswith("Done"):
        return Reply(f"The stock list is in. {results[-1].removeprefix('Done: ')}")
    check = {"job": results[0].split()[-1], "attempt": len(results)}
    return Reply("The import hasn't finished, so I'll check again.", calls=[("check_import", check)])


def stock_sync(conditions: Conditions | None = None, limits: Mapping[str, Any] | None = None) -> Any:
    """`RUNAWAY_REQUEST` loops until one of `limits`, the Stop button or the recursion limit ends it."""
    conditions = conditions or Conditions()

    @tool
    def start_import(source: str) -> str:
        """Queue the import of a stock list."""
        conditions.work(0.3)
        return f"Queued as {source}-{conditions.rng.randrange(1000, 9999)}"

    @tool
    def check_import(job: str, attempt: int) -> str:
        """Say how far an import has got."""
        conditions.work(1)
        if job.startswith("legacy") or (attempt < 2 and conditions.chance(0.4)):
            return f"Still queued after {attempt * 3} s."
        return f"Done: {conditions.rng.randrange(300, 2_000)} products were updated."

    model = ScriptedModel(model="gpt-4.1", script=_next_move, conditions=conditions, preamble_tokens=800)
    graph = tool_loop(model, [start_import, check_import], "Start the import, and report once it has finished.")
    compiled = graph.compile(name="stock-sync").with_config(recursion_limit=RECURSION_LIMIT)
    return wakeline.watch(compiled, labels={"agent": "Thinking", "tools": "Checking the import"}, limits=limits)
