import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import psutil
import pytest

from alerts.budgets import actions
from alerts.budgets.matching import is_model
from tests.alerts.support import alerts, budget, change, costing, create, settled
from tests.support import wait_for
from tests.support.spans import get, post, send
from tests.support.tenants import add_member, logged_in

at = datetime.fromisoformat


def status(project, made):
    return get(project, f"budgets/{made['id']}")


def thresholds(project):
    return [alert["data"]["threshold"] for alert in alerts(project)]


def test_the_email_says_what_happened_who_spent_it_and_where_to_look(server, project):
    admin, member = add_member(project.org, "admin"), add_member(project.org, "member")
    budget(project, name="<b>Ops</b> &\nco")
    send(project, costing(0.6, "support"), costing(0.25, "<i>triage</i>"), costing(1, model="house-model"))
    settled(project, 1)

    [mail] = server.mail.to(project.owner_email)
    assert mail["subject"].startswith("[Wakeline] Budget <b>Ops</b> & co reached 80%: $0.85 of $1.00 on ")
    text, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    for part in ("support: $0.60", "<i>triage</i>: $0.25", "gpt-4.1: $0.85", "1 model call with no known price"):
        assert part in text
    link = f"{server.url}/p/{project.org}/{project.slug}/budgets"
    assert link in text
    assert f'href="{link}"' in html
    assert "&lt;i&gt;triage" in html
    assert "<b>" not in html
    assert (len(server.mail.to(admin)), len(server.mail.to(member))) == (1, 0)


def test_each_budget_threshold_and_period_alerts_once(project):
    first = budget(project)
    for usd, expected in [(0.4, []), (0.1, [50]), (0.1, [50]), (0.9, [50, 100]), (5, [50, 100])]:
        send(project, costing(usd))
        assert thresholds(project) == expected
    budget(project, name="Second", limit_usd=10)
    assert thresholds(project) == [50, 100, 50]
    send(project, costing(0.8, at=at(first["period_end"])))
    assert thresholds(project) == [50, 100, 50, 80]
    assert alerts(project)[-1]["data"]["period_start"] == first["period_end"]


def test_a_restarted_worker_repeats_no_alert(server, project):
    budget(project)
    send(project, costing(0.5))
    settled(project, 1)
    worker = psutil.Process(server.pid("worker"))
    worker.terminate()
    wait_for(lambda: not worker.is_running())
    send(project, costing(0.1))
    send(project, costing(0.2))
    settled(project, 2)
    assert (thresholds(project), len(server.mail.to(project.owner_email))) == ([50, 80], 2)


def test_spend_counts_in_the_period_when_it_happened(project):
    made = budget(project)
    start = at(made["period_start"])
    send(project, costing(0.3, at=start), costing(0.3, at=start - timedelta(microseconds=1)))
    send(project, costing(9, at=start - timedelta(days=40)))
    assert (status(project, made)["spent_usd"], alerts(project)) == ("0.3", [])
    send(project, costing(0.3, at=start - timedelta(hours=5)))
    [late] = alerts(project)
    assert (late["data"]["spent_usd"], late["data"]["period_end"]) == ("0.6", made["period_start"])


def test_august_in_tokyo_starts_on_the_31st_of_july(project):
    send(project, costing(1, at=at("2026-07-31T14:59:59Z")), costing(2, at=at("2026-07-31T15:00Z")))
    made = budget(project, period="month", timezone="Asia/Tokyo")
    august = get(project, f"budgets/{made['id']}/burn", at="2026-08-15")
    assert at(august["period_start"]) == at("2026-07-31T15:00Z")
    assert {point["spent_usd"] for point in august["points"]} == {"2"}


def test_a_new_limit_judges_the_period_again(project):
    send(project, costing(1.2))
    made = budget(project)
    assert (made["spent_usd"], made["used_up"], thresholds(project)) == ("1.2", True, [100])
    assert not change(project, f"budgets/{made['id']}", limit_usd=2)["used_up"]
    change(project, f"budgets/{made['id']}", name="Renamed")
    assert thresholds(project) == [100]
    send(project, costing(0.5))
    change(project, f"budgets/{made['id']}", limit_usd=1.5)
    assert thresholds(project) == [100, 80, 100]


def test_repricing_moves_spend_both_ways_but_alerts_once(project):
    made = budget(project)
    send(project, costing(1, model="house-model"))
    assert status(project, made)["unpriced_calls"] == 1
    price = create(project.api, "prices", pattern="house-model", input=1, output=1)
    for rate, spent in [(4, "2"), (0.2, "0.1"), (4, "2")]:
        project.api.put(f"prices/{price['id']}", json=price | {"input": rate}).raise_for_status()
        project.api.post("reprice", json={}).raise_for_status()
        wait_for(lambda spent=spent: status(project, made)["spent_usd"] == spent)
        assert status(project, made)["used_up"] == (spent == "2")
    assert (status(project, made)["unpriced_calls"], thresholds(project)[-1:]) == (0, [100])
    assert thresholds(project).count(100) == 1


def test_budgets_made_amid_shuffled_and_repeated_traffic_match_a_plain_sum(project, make_project):
    """Two projects digest in parallel into the organisation's budgets."""
    other, rng = make_project(org=project.org, slug="other"), random.Random(5)
    owner = logged_in(str(project.api.base_url), project.owner_email)
    scopes = [{}, {"agent": "a"}, {"model": "gpt-4.1"}, {"per_user": True}]
    scopes += [fields | {"scope": "organisation"} for fields in scopes]
    calls, jobs = [], []
    for _ in range(60):
        where, agent, user = rng.choice([project, other]), rng.choice("ab"), rng.choice(["u1", "u2", None])
        model, cents = rng.choice(["gpt-4.1", "gpt-4.1-2025-04-14", "o3"]), rng.randint(1, 9)
        calls.append({"project": where, "agent": agent, "model": model, "user": user, "usd": Decimal(cents) / 100})
        events = costing(cents / 100, agent, model, user_id=user).events
        jobs += [lambda where=where, event=event: post(where, [event]) for event in events * rng.randint(1, 2)]
    made = {}
    for index, fields in enumerate(scopes):
        body = {"name": str(index), "limit_usd": "0.3", "period": "month", "emails": [], **fields}
        jobs.append(lambda index=index, body=body: made.update({index: create(owner, "budgets", **body)["id"]}))
    rng.shuffle(jobs)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: job(), jobs))
    assert project.drain()["failed"] == other.drain()["failed"] == 0

    for index, fields in enumerate(scopes):
        sums = Counter()
        for call in calls:
            inside = "scope" in fields or call["project"] is project
            named = all(call[name].startswith(fields.get(name, "")) for name in ("agent", "model"))
            if inside and named and (call["user"] or "per_user" not in fields):
                sums["per_user" in fields and call["user"]] += call["usd"]
        assert Decimal(owner.get(f"budgets/{made[index]}").json()["spent_usd"]) == max(sums.values()), fields
    sent = [alert for alert in owner.get("alerts?limit=500").json()["results"] if alert["kind"] == "budget.threshold"]
    assert set(Counter((alert["budget_id"], alert["data"]["threshold"]) for alert in sent).values()) == {1}


def test_each_user_has_a_budget_of_their_own(project):
    made = budget(project, per_user=True, thresholds=[100])
    send(project, costing(5), costing(0.9, user_id="cy"), costing(1, user_id="ann"), costing(2, user_id="bo"))
    [alert] = alerts(project)
    assert [user["user_id"] for user in alert["data"]["users"]] == ["bo", "ann"]
    assert status(project, made).items() >= {"users": 3, "users_used_up": 2, "spent_usd": "2"}.items()
    burn = get(project, f"budgets/{made['id']}/burn")
    assert [user["user_id"] for user in burn["users"]] == ["bo", "ann", "cy"]
    assert [point["spent_usd"] for point in burn["points"] if point["spent_usd"]][-1] == "2"


def test_a_projected_overrun_alerts_once_and_only_for_a_trend(project):
    made = budget(project, thresholds=[100])
    send(project, costing(0.7))
    actions.warn_of_overruns()
    assert alerts(project) == []
    send(project, costing(0.05, at=datetime.now(UTC) - timedelta(hours=6)))
    actions.warn_of_overruns()
    actions.warn_of_overruns()
    assert [alert["kind"] for alert in alerts(project)] == ["budget.projected"]
    assert datetime.now(UTC) < at(status(project, made)["runs_out_at"]) < at(made["period_end"])


@pytest.mark.parametrize(
    ("wanted", "name", "same"),
    [
        ("gpt-4o", "openai/GPT-4o-2024-08-06", True),
        ("gpt-4o-2024-08-06", "gpt-4o", True),
        ("claude-haiku-4-5", "global.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("gpt-4o", "gpt-4o-mini", False),
        ("gpt-4.1", "gpt-401", False),
        ("gpt-4", "gpt-4.1", False),
        ("llama3.1", "qwen2.1", False),
    ],
)
def test_a_model_is_the_same_under_its_other_names(wanted, name, same):
    assert is_model(wanted, name) is same
