"""`POST forecast` over HTTP: the documented example on ten models, and an agent learnt from 2,000 runs."""

from functools import partial

from benchmarks.graph import fill
from benchmarks.stack import running, timings_ms
from tests.forecast.example import EXAMPLE, LISTED_MODELS


def main() -> None:
    with running() as stack:
        (project,) = stack.projects("bench/forecast")
        fill(project, runs=2000, days=7)
        described = {"graph": EXAMPLE, "models": LISTED_MODELS, "runs_per_month": 50_000, "budget_usd": 1000}
        learnt = {"agent": "router", "models": LISTED_MODELS}
        capped = learnt | {"what_if": {"caps": [{"node": "supervisor", "max_visits": 3}]}}
        project.post("forecast", described)  # loads NumPy and the price list
        cases = [
            ("described, 10,000 runs", described, 20),
            ("described, a million runs", described | {"runs": 10**6}, 3),
            ("learnt, 10,000 runs, first time", learnt, 1),
            ("learnt, 10,000 runs", learnt, 20),
            ("learnt with a what-if, 10,000 runs", capped, 20),
            ("learnt, a million runs", learnt | {"runs": 10**6}, 3),
        ]
        for name, question, times in cases:
            median, p95 = timings_ms([partial(project.post, "forecast", question)] * times)
            print(f"{name:40} median {median:7.1f} ms   p95 {p95:7.1f} ms")


if __name__ == "__main__":
    main()
