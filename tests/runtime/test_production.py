"""Two of each role with no shared disk, behind nginx, on Postgres 15 through PgBouncer, as an ordinary role."""

import json
import re
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from decimal import Decimal
from types import SimpleNamespace

import httpx
import psycopg
import pytest
from websockets.sync.client import connect

from tests.runtime import services
from tests.runtime.traffic import new_project, run_events, send_run, totals
from tests.support import free_port, wait_for
from tests.support.mail import Mailbox
from tests.support.project import ProjectClient
from tests.support.server import ROOT, Server
from wakeline_server.local import programs

OWNER, PASSWORD = "owner@example.com", "a long enough password"


@pytest.fixture(scope="module")
def site(tmp_path_factory, open_folder, postgres_port, pooler_port, redis_url):
    services.administer(postgres_port, "CREATE DATABASE production OWNER app")
    mail, tls_port = Mailbox(free_port()), free_port()
    settings = {
        "DATABASE_URL": services.database_url(pooler_port, "production"),
        "REDIS_URL": f"{redis_url}/1",
        "EMAIL_URL": mail.url,
        "BASE_URL": f"https://localhost:{tls_port}",
    }

    def host():
        return Server(tmp_path_factory.mktemp("host") / "data", **settings)

    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        mail.start()
        stack.callback(mail.stop)
        # Every host of a rolling upgrade may try to migrate at once.
        migrations = list(threads.map(lambda each: each.run("migrate").stdout, [host(), host()]))
        assert sorted("up to date" in output for output in migrations) == [False, True]
        webs = [stack.enter_context(host().start("web")) for _ in range(2)]
        reply = wait_for(webs[0].health)
        assert (reply.status_code, reply.json()["failing"]) == (503, ["worker", "slow-worker"])
        others = [stack.enter_context(host().start(role)) for role in ("worker", "worker", "scheduler", "scheduler")]
        certificate = stack.enter_context(services.nginx(open_folder(), tls_port, webs[0].port))
        project = new_project(webs[0])
        webs[0].run("user", "create", OWNER, "--org", "acme", "--role", "owner", "--password-stdin", input=PASSWORD)
        clients = [ProjectClient(web.wait_until_healthy().url, project) for web in webs]
        for client in clients:
            stack.callback(client.close)
        tls = ssl.create_default_context(cafile=certificate)
        yield SimpleNamespace(url=settings["BASE_URL"], tls=tls, webs=webs, clients=clients, mail=mail)
        assert not any(each.data_dir.exists() for each in webs + others)


def wait_for_trace(feed, trace_id):
    while trace_id not in json.loads(feed.recv(60)).get("traces", []):
        continue


def test_totals_are_exact_and_an_alert_is_sent_once(site):
    first, second = site.clients
    budget = {"name": "Daily", "limit_usd": "5", "period": "month", "timezone": "UTC", "thresholds": [100]}
    first.api.post("budgets", json=budget).raise_for_status()
    before = totals(first)["traces"]
    # Each span goes to both web processes, in a request of its own.
    sends = [(client, event) for _ in range(40) for event in run_events() for client in site.clients]
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda send: send[0].http.post("/v1/events", json={"events": [send[1]]}), sends)
        assert {reply.status_code for reply in replies} == {202}
    runs, found = before + 40, totals(second)
    assert (found["traces"], found["spans"], found["input_tokens"]) == (runs, 2 * runs, 100 * runs)
    assert Decimal(found["cost_usd"]) == Decimal("0.25") * runs
    wait_for(lambda: site.mail.to(OWNER))
    send_run(second)
    second.drain()
    assert len(site.mail.to(OWNER)) == 1


def test_a_login_through_tls_gets_live_updates_from_the_other_web_process(site):
    with httpx.Client(base_url=site.url, verify=site.tls, headers={"origin": site.url}, timeout=60) as browser:
        page = browser.get("/api/auth/browser/v1/auth/session")
        assert "max-age" in page.headers["strict-transport-security"]
        login = {"email": OWNER, "password": PASSWORD}
        csrf = {"x-csrftoken": browser.cookies["csrftoken"]}
        browser.post("/api/auth/browser/v1/auth/login", json=login, headers=csrf).raise_for_status()
        assert all(cookie.secure for cookie in browser.cookies.jar)
        cookie = {"cookie": f"wakeline_session={browser.cookies['wakeline_session']}"}
        address = f"{site.url.replace('https', 'wss')}/ws/projects/acme/shop/"
        with connect(address, ssl=site.tls, origin=site.url, additional_headers=cookie, open_timeout=60) as feed:
            assert json.loads(feed.recv(60))["type"] == "ready"
            send_run(site.clients[1])
            wait_for_trace(feed, send_run(site.clients[1]))
        following = browser.get("/api/v1/projects/acme/shop/traces?limit=1").json()["next"]
        assert following.startswith(f"{site.url}/api/")
    # The other process accepts the session too, so both have the same signing key.
    assert httpx.get(f"{site.webs[1].url}/api/v1/projects/acme/shop/traces", headers=cookie).status_code == 200


def test_a_visit_that_reached_the_proxy_without_tls_is_redirected(site):
    reply = httpx.get(f"{site.webs[0].url}/login", headers={"x-forwarded-proto": "http"})
    assert (reply.status_code, reply.headers["location"]) == (301, f"{site.url}/login")


def test_deployment_checks_and_doctor_are_clean(site):
    assert "no issues" in site.webs[0].run("check", "--deploy", "--fail-level", "WARNING").stdout
    assert re.findall(r"^\w+", site.webs[0].run("doctor").stdout, re.MULTILINE) == ["ok"] * 6 + ["off"]


def test_migrating_turns_jit_off_for_our_role(site, postgres_port):
    with psycopg.connect(services.database_url(postgres_port, "production")) as connection:
        assert connection.execute("SELECT setting, source FROM pg_settings WHERE name = 'jit'").fetchall() == [
            ("off", "database user")
        ]


def test_doctor_names_what_is_broken(site, postgres_port, tmp_path):
    [(table,)] = services.administer(
        postgres_port, "SELECT min(relname::text) FROM pg_class WHERE relforcerowsecurity", "production"
    )
    broken = Server(
        tmp_path / "data",
        DATABASE_URL=site.webs[0].env["WAKELINE_DATABASE_URL"],
        REDIS_URL=f"unix://{tmp_path}/none",
        EMAIL_URL=f"smtp://127.0.0.1:{free_port()}",
    )
    services.administer(postgres_port, f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY", "production")
    result = broken.run("doctor", check=False)
    services.administer(postgres_port, f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY", "production")
    assert result.returncode == 1
    failed = re.findall(r"^FAIL ([^:]+)", result.stdout, re.MULTILINE)
    assert failed == ["row security", "redis", "workers", "scheduler", "mail"]
    assert f"not forced on {table}" in result.stdout


def test_a_superuser_is_refused_behind_a_pooler(pooler_port, tmp_path):
    host = Server(tmp_path / "data", DATABASE_URL=services.database_url(pooler_port, "postgres", "postgres"))
    assert "bypasses row security" in host.run("migrate", check=False).stderr


def test_compose_file_is_valid_and_each_service_is_watched():
    compose = programs.bin_dir("docker-compose") / "docker-compose"
    output = subprocess.check_output([compose, "--env-file", "/dev/null", "config", "--format", "json"], cwd=ROOT)
    described = json.loads(output)["services"]
    watched = {name for name, service in described.items() if "healthcheck" in service}
    assert watched == {"web", "worker", "scheduler", "postgres", "redis"}
    assert [port["host_ip"] for service in described.values() for port in service.get("ports", [])] == ["127.0.0.1"]
