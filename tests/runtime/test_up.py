"""`wakeline up` on its embedded services, in a directory with a long, spaced name that only its owner can enter."""

import json
import os
import re
import signal
import socket
import stat

import httpx
import psutil
import psycopg
import pytest

from tests.runtime.traffic import PROMPT, new_project, send_run, totals
from tests.support import free_port, wait_for
from tests.support.project import ProjectClient
from tests.support.server import ROOT, Server


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    home = tmp_path_factory.mktemp("up") / ("Zoë's 100% long name " * 6)
    home.mkdir(mode=0o700)
    server = Server(home / "data", cwd=ROOT)
    # The shell is set up for a Celery project of the user's own, whose broker is not there.
    server.env["CELERY_BROKER_URL"] = f"redis+socket://{home.parent}/theirs"
    with server.start():
        yield server.wait_until_healthy()


@pytest.fixture(scope="module")
def client(stack):
    client = ProjectClient(stack.url, new_project(stack))
    yield client
    client.close()


def family(server):
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def living(processes):
    alive = []
    for process in processes:
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
        except psutil.NoSuchProcess:
            continue
    return alive


def test_first_start_prints_a_link_and_opens_only_loopback(stack):
    assert re.search(rf"one-time link: {stack.url}/setup\?token=\w{{32,}}\n", stack.log)
    listening = {
        connection.laddr
        for process in (family(stack)[0], psutil.Process(stack.pid("redis")))
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", stack.port)}
    assert stat.S_IMODE(stack.data_dir.stat().st_mode) == 0o700
    assert stat.S_IMODE((stack.data_dir / "running.json").stat().st_mode) == 0o600
    assert httpx.get(f"{stack.url}/api/schema", headers={"host": "rebound.example"}).status_code == 400


def test_postgres_is_durable_private_and_binds_our_role(stack):
    with psycopg.connect(json.loads((stack.data_dir / "running.json").read_text())["DATABASE_URL"]) as connection:
        wanted = {"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on", "jit": "off"}
        wanted |= {"listen_addresses": "", "is_superuser": "off"}
        assert {name: connection.execute(f"SHOW {name}").fetchone()[0] for name in wanted} == wanted


def test_commands_reach_it_through_the_data_directory(stack, client):
    assert re.fullmatch(r"wl_\w+", client.key)
    send_run(client)
    lines = stack.run("doctor").stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == [
        *("ok   database", "ok   row security", "ok   redis", "ok   workers", "ok   scheduler"),
        *("off  mail", "ok   disk"),
    ]


def test_a_taken_port_and_a_directory_in_use_are_named(stack, tmp_path):
    taken = Server(tmp_path / "data").run("up", "--port", str(stack.port), check=False)
    assert (taken.returncode, f"port {stack.port}: address already in use" in taken.stderr) == (1, True)
    in_use = stack.run("up", "--port", "0", check=False)
    assert (in_use.returncode, f"in use by wakeline up (process {stack.process.pid})" in in_use.stderr) == (1, True)
    assert stack.health().status_code == 200


def test_a_failed_download_is_named(tmp_path):
    server = Server(tmp_path / "data", CACHE_DIR=tmp_path / "cache", CONDA_CHANNEL=(tmp_path / "no-channel").as_uri())
    result = server.run("up", "--port", "0", check=False)
    assert result.returncode == 1
    assert "Could not download postgresql" in result.stderr
    assert "Traceback" not in result.stderr


def test_health_names_a_part_that_hangs(stack):
    os.kill(stack.pid("redis"), signal.SIGSTOP)
    try:
        reply = stack.health()
    finally:
        os.kill(stack.pid("redis"), signal.SIGCONT)
    assert (reply.status_code, reply.json()["failing"]) == (503, ["redis"])
    stack.wait_until_healthy()


@pytest.mark.parametrize("names", [["web", "worker", "slow-worker", "scheduler"], ["postgres", "redis"]])
def test_children_that_are_killed_come_back(stack, client, names):
    before, pids = totals(client)["traces"], {name: stack.pid(name) for name in names}
    offspring = [child for pid in pids.values() for child in psutil.Process(pid).children()]
    for pid in pids.values():
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: all(stack.pid(name) != pid for name, pid in pids.items()))
    stack.wait_until_healthy()
    send_run(client)
    assert totals(client)["traces"] == before + 1
    wait_for(lambda: not living(offspring))


def test_it_starts_again_after_a_kill_with_nothing_lost(stack, client):
    send_run(client)
    before, old = totals(client), family(stack)
    stack.process.kill()
    stack.process.wait()
    stack.start("up", "--demo", "--webs", "2").wait_until_healthy()
    assert totals(client) == before
    wait_for(lambda: not living(old))


def test_the_demo_agents_send_runs_to_a_project_of_their_own(stack):
    key = stack.run("key", "create", "demo/agents", "--scopes", "read").stdout.strip()
    traces = f"{stack.url}/api/v1/projects/demo/agents/traces"
    assert wait_for(lambda: httpx.get(traces, headers={"x-api-key": key}, timeout=60).json()["results"], every=0.5)


def test_the_log_is_json_with_no_key_or_prompt(stack, client):
    plain = ("Wakeline is at", "Create the first account", "Fetching")
    records = [json.loads(line) for line in stack.log.splitlines() if not line.startswith(plain)]
    assert all({"time", "level", "process", "message"} <= record.keys() for record in records)
    everything = stack.log + (stack.data_dir / "postgres.log").read_text()
    assert client.key not in everything
    assert PROMPT not in everything


def test_ctrl_c_stops_everything_and_commands_still_work(stack, client):
    processes, sockets = family(stack), (stack.data_dir / "sockets").resolve()
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(90) == 0
    assert living(processes) == []
    assert not sockets.exists()
    socket.create_server(("127.0.0.1", stack.port)).close()

    assert stack.run("key", "create", "acme/shop", "--scopes", "read").stdout.startswith("wl_")
    assert "start `wakeline up`" in stack.run("web", "--port", str(free_port()), check=False).stderr
