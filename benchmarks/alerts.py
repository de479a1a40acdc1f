"""From ingest to the mail server, how far a looping agent overshoots each brake, and the brake with many users."""

import argparse
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import wakeline
from benchmarks.stack import Project, in_parallel, running, timings_ms
from tests.alerts.looping import CALL_USD, Looper
from tests.alerts.support import NOON, costing
from tests.support import free_port, wait_for
from tests.support.mail import Mailbox

JSON = {"content-type": "application/json"}
ALLOWED_CALLS = 3


def events(project: Project, **body: Any) -> Any:
    return json.loads(project.send("/v1/events", json.dumps(body).encode(), JSON))


def budget(project: Project, **fields: Any) -> None:
    project.post("budgets", {"name": "Daily", "timezone": NOON, "emails": []} | fields)


def report(what: str, values: list[float], unit: str) -> None:
    print(f"{what}: median {statistics.median(values):.3g}, worst {max(values):.3g} {unit} ({len(values)} trials)")


def mail_delays(project: Project, mail: Mailbox, trials: int) -> list[float]:
    delays = []
    for trial in range(trials):
        address = f"{trial}@example.com"
        budget(project, limit_usd=1, agent=address, emails=[address])
        started = time.perf_counter()
        events(project, events=costing(1, address).events)
        wait_for(partial(mail.to, address), every=0.005)
        delays.append(time.perf_counter() - started)
    return delays


def stop_delay(project: Project) -> float:
    agent = Looper()
    with ThreadPoolExecutor() as pool:
        pool.submit(agent.run)
        wait_for(lambda: project.get(f"traces?ids={agent.trace_id}")["results"])
        time.sleep(random.random() / 2)
        ordered = time.monotonic()
        project.post(f"traces/{agent.trace_id}/stop", {})
    return agent.stopped_at - ordered


def overshoot(project: Project, brake: str, call_s: float) -> int:
    """Calls made after the one that reached the limit."""
    name, limit = f"agent-{random.random()}", round(ALLOWED_CALLS * CALL_USD, 6)
    if brake == "budget":
        budget(project, limit_usd=limit, agent=name, enforce=True)
    agent = Looper(name, call_s=call_s, limits=None if brake == "budget" else {"cost_usd": limit})
    if agent.run() is None:
        raise RuntimeError("The agent was not stopped.")
    return agent.calls - ALLOWED_CALLS


def many_users(project: Project, users: int) -> None:
    def spend(first: int) -> None:
        runs = [costing(0.02, user_id=f"user-{number}") for number in range(first, min(first + 500, users))]
        events(project, events=[event for run in runs for event in run.events])

    def ask() -> None:
        user = f"user-{random.randrange(users)}"
        if events(project, brake={"users": [user]})["brake"]["blocks"][0]["users"] != [user]:
            raise RuntimeError(f"{user} was not refused.")

    in_parallel(spend, range(0, users, 500))
    project.drain()
    idle = timings_ms([lambda: events(project, brake={"users": ["user-0"]})] * 1000)
    made, _ = timings_ms([lambda: budget(project, limit_usd=0.01, per_user=True, enforce=True)])
    wait_for(lambda: events(project, events=[])["brake"])
    print("poll with nothing ordered: median {:.2f} ms, p95 {:.2f} ms".format(*idle))
    print(f"making a budget that {users:,} users have used up: {made:.0f} ms")
    print("poll for one of those users: median {:.2f} ms, p95 {:.2f} ms".format(*timings_ms([ask] * 1000)))
    print(
        "listing that budget: median {:.0f} ms, p95 {:.0f} ms".format(
            *timings_ms([lambda: project.get("budgets")] * 20)
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--users", type=int, default=100_000)
    options = parser.parse_args()
    trials = range(options.trials)
    mail = Mailbox(free_port())
    mail.start()
    with running(EMAIL_URL=mail.url) as stack:
        mailing, braking, crowded = stack.projects("bench/mail", "bench/brake", "bench/users")
        report("ingest to mail server", mail_delays(mailing, mail, options.trials), "s")
        wakeline.init(stack.server.url, braking.key)
        report("Stop button to Stopped", [stop_delay(braking) for _ in trials], "s")
        for brake in ("budget", "cost limit"):
            for call_s in (0.02, 1):
                calls: list[float] = [overshoot(braking, brake, call_s) for _ in trials]
                report(f"overshoot of a {brake}, calls of {call_s} s", calls, "calls")
        wakeline.shutdown()
        many_users(crowded, options.users)
    mail.stop()


if __name__ == "__main__":
    main()
