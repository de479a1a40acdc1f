"""python -m examples.demo, with WAKELINE_URL and a WAKELINE_API_KEY that has the ingest and read scopes."""

import os
import random
import sys
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress

import wakeline
from examples.agents import stock
from examples.conditions import Conditions
from examples.demo import history
from examples.demo.visits import FAILURE_RATE, Visits

VISIT_EVERY_S = 8
RUNAWAY_REST_S = 25
RENEW_EVERY_VISITS = 500  # the scripted models remember what they billed


def has_thread(thread_id: str) -> bool:
    url = f"{os.environ['WAKELINE_URL'].rstrip('/')}/api/status/{thread_id}"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {os.environ['WAKELINE_API_KEY']}"})
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30).close()
    except urllib.error.HTTPError as error:
        if error.code == 404:
            return False
        raise
    return True


def fill_history() -> None:
    try:
        history.fill(has_thread)
    except OSError as error:
        print(f"The demo added no history, since it can't tell whether there is some: {error}", file=sys.stderr)


def run_away() -> None:
    while True:
        Visits(Conditions(paced=True, rng=random.Random())).import_stock(stock.RUNAWAY_REQUEST)
        time.sleep(RUNAWAY_REST_S)


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


def main() -> None:
    if not (os.environ.get("WAKELINE_URL") and os.environ.get("WAKELINE_API_KEY")):
        sys.exit("Set WAKELINE_URL and WAKELINE_API_KEY, or run scripts/up --demo.")
    wakeline.init(service="shop")
    conditions = Conditions(paced=True, rng=random.Random())
    Visits(conditions).track_order()
    in_background(run_away)
    in_background(fill_history)
    conditions.failure_rate = FAILURE_RATE
    while True:
        visits = Visits(conditions)
        for _ in range(RENEW_EVERY_VISITS):
            in_background(visits.ordinary)
            time.sleep(conditions.rng.uniform(0.3, 1.7) * VISIT_EVERY_S)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
