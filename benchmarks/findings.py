"""How often findings are wrong on varied real LangGraph runs, and what examining a span costs.

python -m benchmarks.findings [--runs 1000] [--seed 1]
"""

import argparse
import random
import sys
from collections import Counter
from functools import partial

import wakeline
from benchmarks.stack import Project, running, timings_ms
from tests.findings import faults
from tests.findings.healthy import run_healthy

_EXAMINE_AGAIN = """
import time
from insights.findings.examining import examine_runs
from tenants.db import tenant
from tenants.models import Project
from traces.heads import fetch_traces
from traces.models import Trace
from traces.runs import load_runs

project = Project.objects.get(slug="healthy")
with tenant(project.pk):
    runs = load_runs(project.pk, fetch_traces(Trace.objects.filter(project=project).order_by("id")))
    examine_runs(project.pk, runs[-100:])  # imports
    began = time.process_time()
    for start in range(0, len(runs), 100):
        examine_runs(project.pk, runs[start : start + 100])
    print(1e6 * (time.process_time() - began) / sum(len(run.spans) for run in runs))
"""


def settle(project: Project) -> None:
    if not wakeline.flush(600):
        raise RuntimeError("The runs were not all delivered.")
    project.drain()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with running() as stack:
        healthy, planted = stack.projects("bench/healthy", "bench/planted")
        wakeline.init(stack.server.url, healthy.key)
        run_healthy(options.runs, options.seed)
        settle(healthy)
        totals, wrong = healthy.get("stats")["totals"], healthy.get("findings?limit=500")["results"]
        share = len({finding["trace_id"] for finding in wrong}) / totals["traces"]
        print(f"healthy runs: {totals['traces']:,} with {totals['spans']:,} spans; {share:.2%} raised a finding")
        for finding in wrong:
            print(f"  {finding['agent']}: {finding['message']}")

        wakeline.init(stack.server.url, planted.key)
        rng = random.Random(options.seed)
        faults.run_usual(rng, 50)
        for plant in faults.FAULTS:
            plant(rng)
        settle(planted)
        wakeline.shutdown()
        found = Counter((finding["agent"], finding["kind"]) for finding in planted.get("findings?limit=500")["results"])
        missed = [plant.__name__ for plant, (kind, _, _) in faults.FAULTS.items() if not found[plant.__name__, kind]]
        print(f"planted faults: {len(faults.FAULTS) - len(missed)} of {len(faults.FAULTS)} found", *missed)

        microseconds = float(stack.server.run("shell", "-v0", "-c", _EXAMINE_AGAIN).stdout)
        print(f"examining the healthy runs: {microseconds:.1f} µs of Python CPU a span")
        threads = [thread["id"] for thread in healthy.get("threads?limit=200")["results"]]
        key = {"x-api-key": healthy.key}
        for name, actions in {
            "thread status": [partial(stack.client.request, "GET", f"/api/status/{thread}", key) for thread in threads],
            "groups of findings": [partial(planted.fetch, "findings/groups")] * 30,
            "project metrics": [partial(healthy.fetch, "metrics")] * 30,
        }.items():
            print("{}: median {:.1f} ms, p95 {:.1f} ms".format(name, *timings_ms(actions)))
    sys.exit(share >= 0.01 or bool(missed))


if __name__ == "__main__":
    main()
