"""A real Prometheus, with the configuration, rules and dashboard that we ship."""

import json
import math
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from django.conf import settings

from tests.metrics.test_endpoints import two_steps
from tests.support import free_port, wait_for
from tests.support.spans import post, send
from wakeline_server.local.programs import bin_dir

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/wakeline.json").read_text(encoding="utf-8"))
VARIABLES = {"$job": ".*", "$agent": ".*", "$__rate_interval": "1m", "$__range": "1m"}


@pytest.fixture(scope="module")
def watched(make_project):
    project = make_project()
    send(project, two_steps())
    return project


@pytest.fixture(scope="module")
def prometheus(server, watched, tmp_path_factory):
    """A function that asks its HTTP API."""
    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path_factory.mktemp("prometheus") / "etc")
    config = (folder / "prometheus.yml").read_text().replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")
    config = config.replace("acme/shop", f"{watched.org}/{watched.slug}").replace("30s", "1s")
    (folder / "prometheus.yml").write_text(config)
    (folder / "project.key").write_text(f"{watched.key}\n")
    (folder / "platform.token").write_text(f"{settings.METRICS_TOKEN}\n")
    address = f"127.0.0.1:{free_port()}"
    command = [bin_dir("prometheus") / "prometheus", f"--web.listen-address={address}", "--log.level=warn"]
    with subprocess.Popen(command, cwd=folder) as process, httpx.Client(base_url=f"http://{address}") as client:

        def ask(path, **params):
            reply = client.get(f"/api/v1/{path}", params=params)
            assert reply.status_code == 200, reply.text
            return reply.json()["data"]

        def scraping():
            with suppress(httpx.TransportError):
                return [target["health"] for target in ask("targets")["activeTargets"]] == ["up", "up"]

        try:
            wait_for(scraping, every=0.3)
            yield ask
        finally:
            process.kill()


def values(prometheus, query):
    for name, value in VARIABLES.items():
        query = query.replace(name, value)
    return [float(series["value"][1]) for series in prometheus("query", query=query)["result"]]


def test_each_query_of_the_dashboard_returns_data(prometheus, watched):
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
    queries += [re.fullmatch(r"label_values\((.*), \w+\)", v["query"])[1] for v in DASHBOARD["templating"]["list"][1:]]
    assert len(queries) > 20

    def all_answered():
        post(watched, two_steps().events)
        assert [query for query in queries if all(map(math.isnan, values(prometheus, query)))] == []
        return True

    wait_for(all_answered, every=0.5)
    watched.drain()
    runs = watched.api.get("stats").json()["totals"]["traces"]
    wait_for(lambda: values(prometheus, "sum(wakeline_runs_total)") == [runs], every=0.3)


def test_each_rule_evaluates_and_names_only_metrics_that_exist(prometheus):
    def evaluated():
        rules = [rule for group in prometheus("rules")["groups"] for rule in group["rules"]]
        return rules if all(rule["health"] == "ok" for rule in rules) else None

    named = {name for rule in wait_for(evaluated, every=0.3) for name in re.findall(r"wakeline_\w+", rule["query"])}
    assert named and named <= set(prometheus("label/__name__/values"))


def test_failing_runs_trip_their_rule(prometheus, watched):
    def tripped():
        post(watched, [event for _ in range(8) for event in two_steps(status="error").events])
        return [alert for alert in prometheus("alerts")["alerts"] if alert["labels"]["alertname"] == "AgentFailing"]

    [alert] = wait_for(tripped, every=0.5)
    assert alert["annotations"]["summary"].endswith("% of shop's runs are failing.")
