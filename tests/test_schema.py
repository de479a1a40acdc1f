"""Sends valid and invalid requests to every operation in the OpenAPI schema. None may fail or hang the server."""

import os
import random
from datetime import UTC, datetime, timedelta

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from alerts.models import Channel
from tenants.db import tenant
from tests.alerts.support import costing, receiver, settled
from tests.support.spans import Run, get, send
from tests.support.tenants import add_member, logged_in, session_cookies

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "3"))  # of each operation, valid and invalid; raise it to search on
HUNG_S = 60

PROJECT = "/api/v1/projects/{org}/{project}"
ORGANISATION = "/api/v1/organisations/{org}"
SENDING = [f"POST {PROJECT}/channels", f"POST {PROJECT}/alerts/test", f"POST {PROJECT}/alerts/{{id}}/retry"]
# They take away what the others need, so they come last, in this order.
DESTROYING = [f"POST {PROJECT}/erasures", f"DELETE {ORGANISATION}/projects/{{slug}}", f"DELETE {ORGANISATION}"]
METHODS = ["get", "post", "put", "patch", "delete"]  # what changes things comes after what reads them


def furnish(project, browser, hook):
    """Fills the project, and gives the values that name something in it, by parameter and by the list they are in."""
    start = datetime.now(UTC) - timedelta(hours=1)
    runs = [Run("support", start + timedelta(minutes=n), thread_id="t1", user_id="ada", tags=["vip"]) for n in range(6)]
    for run in runs:
        node = run.node("plan", input={"question": "Where is my parcel?"}, output={"answer": "On its way."})
        run.call(node)
        run.span("track", run.node("act", 3, 4), 3, 4, kind="tool", status="error", message="Timed out")
    send(project, *runs)
    add_member(project.org, "member")

    def create(path, **body):
        return project.api.post(path, json=body).raise_for_status().json()["id"]

    channel = create("channels", name="Ops", kind="webhook", url=hook.url)
    budget = create("budgets", name="All", limit_usd=1, period="month", thresholds=[100], channels=[channel])
    send(project, costing(2))
    [alert] = settled(project, 1)
    members = browser.get(f"/api/v1/organisations/{project.org}/members").json()["results"]
    groups = get(project, "findings/groups")["results"]
    return {
        "slug": project.slug,
        "trace_id": runs[0].id,
        "span_id": node["span_id"],
        "thread_id": "t1",
        "user_id": "ada",
        "agent": "support",
        "node": "plan",
        "timezone": "Asia/Kolkata",
        "channels": [channel],
        "channels/id": channel,
        "alerts/id": alert["id"],
        "budgets/id": budget,
        "rules/id": create("rules", name="Dear", kind="run_cost", threshold=5),
        "price_id": create("prices", pattern="mine-*", input=1, output=2),
        "score_id": create("scores", trace_id=runs[0].id, name="good", value=1),
        "group_id": groups[0]["id"] if groups else 1,
        "members/id": next(member["id"] for member in members if member["role"] == "member"),
    }


def aim(case, known, chance):
    """Generated ids and names would find nothing, so most are replaced by those of things that exist."""
    listed = case.path.partition("/{id}")[0].rpartition("/")[2]
    for values in (case.path_parameters, case.query, case.body):
        for name in values if isinstance(values, dict) else ():
            value = known.get(f"{listed}/id" if name == "id" else name)
            if value is not None and chance.random() < 0.75:
                values[name] = value


def login_of(email):
    cookies = session_cookies(email)
    return {"cookies": cookies, "headers": {"x-csrftoken": cookies["csrftoken"]}}


def confine(case, hook):
    """A generated URL becomes a path on the test's own receiver. Mail goes to the test's own server anyway."""
    if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
        case.body["url"] = f"{hook.url}/{case.body['url']}"


def test_no_request_fails_the_server(server, project):
    with (
        receiver(statuses=[410]) as hook,  # so that the first alert has a failed message to retry
        logged_in(server.url, project.owner_email) as browser,
        requests.Session() as session,
    ):
        known = furnish(project, browser, hook)
        schema = schemathesis.openapi.from_dict(browser.get("/api/schema").json())
        operations = {each.ok().label: each.ok() for each in schema.get_all_operations()}
        session.trust_env = False
        login = login_of(project.owner_email)
        key = {"headers": {"Authorization": f"Bearer {project.key}"}}
        failures, served, chance = {}, set(), random.Random(1)

        def try_out(operation):
            examples = EXAMPLES * (10 if operation.label in SENDING + DESTROYING else 2)  # some of these must get in
            slugs = {"org": project.org, "project": project.slug}
            fixed = {name: slug for name, slug in slugs.items() if f"{{{name}}}" in operation.path}
            cases = st.one_of(operation.as_strategy(mode, path_parameters=fixed) for mode in GenerationMode)

            @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(cases)
            def call(case):
                aim(case, known, chance)
                confine(case, hook)
                case.headers, case.cookies = {}, {}  # the schema has none but those that say who asks
                who = key if operation.path.startswith("/api/status") else login
                reply = case.call(server.url, session, timeout=HUNG_S, allow_redirects=False, **who)
                if reply.status_code >= 500:
                    failures.setdefault(operation.label, f"{reply.request.url} {reply.request.body!r}"[:1000])
                elif reply.status_code < 300:
                    served.add(operation.label)

            call()

        for method in METHODS:
            assert project.drain()["failed"] == 0  # not after the deletions, which may revoke the key that asks
            with tenant(project.id):
                assert not Channel.reaching(project.id).exclude(url__startswith=hook.url).exists()
            for label in sorted(operations.keys() - DESTROYING):
                if operations[label].method.lower() == method:
                    try_out(operations[label])
        login = login_of(add_member(project.org, "owner"))  # the first one may have resigned by now
        for label in DESTROYING:
            try_out(operations[label])

    assert failures == {}
    assert served >= {*SENDING, *DESTROYING}
    assert len(hook.requests) > 1
    assert len(served) > len(operations) / 2, "most requests were turned away at the door"
