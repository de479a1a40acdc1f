"""Breaks a running Wakeline again and again under known traffic, then checks that nothing was lost.

For a long run: python -m tests.faults.harness --faults 100
"""

import argparse
import json
import os
import random
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import psutil
import psycopg
import redis
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import OFFLINE
from tests.faults.senders import Senders
from tests.ingest.traffic import check_totals
from tests.support import free_port, wait_for
from tests.support.mail import Mailbox
from tests.support.project import ProjectClient
from tests.support.server import WAKELINE, Server
from tests.support.spans import Run, get, send
from wakeline_server.local import directory, postgres, valkey

OWNER, PASSWORD = "owner@example.com", "correct horse battery"
VOLUME = "400m"


def on_a_small_volume(folder):
    """The command, with a volume of its own at `folder` that only its processes see and that ends with them."""
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    mount = f'mount -t tmpfs -o size={VOLUME},mode=700 tmpfs "$0" && exec "$@"'
    return ["unshare", "--mount", *as_user, "sh", "-c", mount, str(folder), *WAKELINE]


class Rig:
    """A server of its own, with one project, and the things that can be done to it."""

    def __init__(self, scratch, small_volume=True):
        self.mail = Mailbox(free_port())
        self.home = scratch / "data/postgres"
        self.home.mkdir(parents=True)
        program = on_a_small_volume(self.home) if small_volume else WAKELINE
        self.server = Server(scratch / "data", program=program, EMAIL_URL=self.mail.url, LOG_FORMAT="text")

    def __enter__(self):
        self.mail.start()
        self.server.start().wait_until_healthy()
        self.server.program = WAKELINE
        self.sockets = directory.socket_dir(self.server.data_dir)
        self.server.run("user", "create", OWNER, "--org", "acme", "--role", "owner", "--password-stdin", input=PASSWORD)
        self.project = self.make_project("shop")
        return self

    def __exit__(self, *_):
        self.server.stop()
        self.mail.stop()

    def make_project(self, slug):
        self.server.run("project", "create", f"acme/{slug}")
        key = self.server.run("key", "create", f"acme/{slug}", "--scopes", "ingest,read,manage").stdout.strip()
        return ProjectClient(self.server.url, SimpleNamespace(org="acme", slug=slug, key=key))

    def sql(self, statement):
        with psycopg.connect(postgres.url(self.sockets, "postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def processes(self, role):
        with suppress(KeyError, psutil.NoSuchProcess):
            parent = psutil.Process(self.server.pid(role))
            return [parent, *parent.children(recursive=True)]
        return []

    def kill(self, processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)

    def wipe_redis(self):
        redis.Redis.from_url(valkey.url(self.sockets)).flushall()

    def cut_connections(self):
        self.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'wakeline'")

    def take_mail_away(self):
        self.mail.stop()
        time.sleep(3)
        self.mail.start()

    def fill_disk(self):
        filler = Path(f"/proc/{self.server.process.pid}/root{self.home}/filler")
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            for size in (1 << 20, 1 << 12):
                while file.write(bytes(size)) == size:
                    pass
        assert shutil.disk_usage(filler).free < 1 << 20
        time.sleep(3)
        filler.unlink()

    def faults(self):
        roles = json.loads((self.server.data_dir / "processes.json").read_text())
        return {
            **{f"kill {role}": lambda role=role: self.kill(self.processes(role)) for role in roles},
            "kill a worker's children": lambda: self.kill(self.processes("worker")[1:]),
            "wipe Redis": self.wipe_redis,
            "cut connections": self.cut_connections,
            "take mail away": self.take_mail_away,
            "fill the disk": self.fill_disk,
        }


def open_trace_list(browser, url):
    page = browser.new_page(base_url=url)
    page.set_default_timeout(60_000)
    page.goto("/p/acme/shop/traces")
    page.get_by_label("Email").fill(OWNER)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_text("first of all").first.wait_for()
    return page


def survive(rig, browser, seed, count=None):
    """With no `count`, each kind of fault once. Each fault has a budget of its own that its traffic trips."""
    rng, project, faults = random.Random(seed), rig.project, rig.faults()
    order = list(islice(cycle(faults), count or len(faults)))
    rng.shuffle(order)
    for number in range(len(order)):
        budget = {"name": f"budget {number}.", "limit_usd": "0.000001", "period": "month", "thresholds": [100]}
        assert project.api.post("budgets", json=budget | {"agent": f"agent-{number}"}).status_code == 201
    first = Run(start=datetime.now(UTC) - timedelta(minutes=30), input="first of all")
    send(project, first)
    page = open_trace_list(browser, rig.server.url)

    senders = Senders(rig.server.url, project.key, seed)
    for number, name in enumerate(order):
        senders.agent = f"agent-{number}"
        time.sleep(rng.uniform(0.3, 1.5))
        print(f"{number + 1}: {name}", flush=True)
        with suppress(psycopg.OperationalError, redis.ConnectionError):  # it is still down from an earlier fault
            faults[name]()
        if rng.random() < 0.7:  # else the next fault lands on this one
            rig.server.wait_until_healthy()
    runs = senders.finish()
    rig.server.wait_until_healthy()

    check_totals(project, runs, others=[first])
    spent = {
        group["group"]
        for group in get(project, "stats", group_by="agent")["groups"]
        if group["cost_usd"] not in (None, "0")
    }
    assert spent

    def each_alert_came_under_one_id():
        for number in (agent.removeprefix("agent-") for agent in spent):
            mails = [mail for mail in rig.mail.to(OWNER) if f"budget {number}." in mail["Subject"]]
            assert len({mail["Message-ID"] for mail in mails}) == 1, number
        return True

    wait_for(each_alert_came_under_one_id, timeout=90)
    send(project, Run(start=datetime.now(UTC), input="last of all"))
    expect(page.get_by_text("last of all").first).to_be_visible(timeout=60_000)
    return f"{len(order)} faults: all {sum(len(run.events) for run in runs):,} spans and {len(spent)} alerts arrived"


def survive_a_hang(rig):
    """A batch whose digest never ends is set aside while another project goes on, and can be retried."""
    stuck, other = rig.make_project("stuck"), rig.make_project("other")
    rig.sql(
        "CREATE FUNCTION hang() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(1000); END' LANGUAGE plpgsql;"
        "CREATE TRIGGER hang BEFORE INSERT ON traces_trace FOR EACH ROW WHEN (NEW.name = 'hang') "
        "EXECUTE FUNCTION hang()"
    )
    for run in (Run("hang"), Run("behind it")):
        stuck.http.post("/v1/events", json={"events": run.events}).raise_for_status()
    for _ in range(10):
        send(other, Run())
        time.sleep(1)
    assert get(stuck, "pipeline")["failed"] == 0, "The other project waited for the hang to end."
    wait_for(lambda: get(stuck, "traces")["results"], timeout=180)
    [problem] = get(stuck, "pipeline/problems")["results"]
    rig.sql("DROP FUNCTION hang CASCADE")
    stuck.api.post(f"pipeline/problems/{problem['id']}/retry").raise_for_status()
    stuck.drain()
    assert get(stuck, "stats")["totals"]["traces"] == 2
    return f"A hanging batch was set aside ({problem['reason']}) and retried"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="wakeline-faults-"))
    print(f"The server's log is in {scratch}")
    with Rig(scratch) as rig, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        print(survive(rig, chromium, options.seed, options.faults))
        print(survive_a_hang(rig))
    shutil.rmtree(scratch)
