"""Steady traffic and reading for twenty minutes. Memory, connections and the inbox should stay flat."""

import argparse
import tempfile
import time
from pathlib import Path

from tests.faults.harness import Rig
from tests.faults.senders import Senders
from tests.ingest.traffic import check_totals
from tests.support.spans import get

ROLES = ("web", "worker", "slow-worker", "scheduler", "redis")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Rig(Path(scratch), small_volume=False) as rig:
        senders = Senders(rig.server.url, rig.project.key, seed=1, clients=4, pause_s=0.05)
        print("minute", *(f"{role} MB" for role in ROLES), "connections", "batches", "inbox kB", sep="\t")
        for minute in range(1, options.minutes + 1):
            for _ in range(20):
                for path in ("traces", "stats", "threads"):
                    get(rig.project, path)
                time.sleep(3)
            memory = (sum(each.memory_full_info().pss for each in rig.processes(role)) // 10**6 for role in ROLES)
            [database] = rig.sql(
                "SELECT (SELECT count(*) FROM pg_stat_activity WHERE usename = 'wakeline'),"
                " (SELECT count(*) FROM ingest_batch), pg_total_relation_size('ingest_batch') / 1000"
            )
            print(minute, *memory, *database, sep="\t", flush=True)
        runs = senders.finish()
        check_totals(rig.project, runs)
        print(f"{sum(len(run.events) for run in runs):,} spans, all counted once")


if __name__ == "__main__":
    main()
