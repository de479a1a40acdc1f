"""Saves a small backup, and what the API says of it, for later versions to open. Run once for each release:

python -m tests.formats.save 0.1.0
"""

import json
import sys
import tempfile
from pathlib import Path

from tests import traffic
from tests.faults.harness import Rig
from tests.support import wait_for
from tests.support.spans import Run, get, post

HERE = Path(__file__).parent


def fill(rig):
    project = rig.project
    project.api.post("prices", json={"pattern": "claude-*", "input": 1, "output": 2}).raise_for_status()
    project.api.post("budgets", json={"name": "Daily", "limit_usd": "5", "period": "day"}).raise_for_status()
    for name in ("langsmith-traceable", "langfuse-interrupt", "openinference-router", "openinference-react"):
        traffic.replay(project, name)
    project.drain()
    # One batch stays in the inbox, so that its format is kept too.
    rig.sql("ALTER TABLE traces_trace ADD CONSTRAINT refuse CHECK (name <> 'set aside')")
    post(project, Run("set aside", input="still in the inbox").events)
    wait_for(lambda: get(project, "pipeline")["failed"])
    rig.sql("ALTER TABLE traces_trace DROP CONSTRAINT refuse")


def answers(project):
    paths = ["traces", "traces?q=订单", "traces?filter=node:approve", "stats?group_by=model", "threads", "users"]
    paths += ["scores", "prices", "graph?agent=router"]
    for trace in get(project, "traces")["results"]:
        path = f"traces/{trace['id']}"
        paths += [path, f"{path}/spans/{get(project, path)['spans'][0]['id']}"]
    return {path: get(project, path) for path in paths}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Rig(Path(scratch), small_volume=False) as rig:
        fill(rig)
        (HERE / f"{sys.argv[1]}.json").write_text(json.dumps(answers(rig.project), ensure_ascii=False) + "\n")
        rig.server.run("backup", str(HERE / f"{sys.argv[1]}.zip"))
