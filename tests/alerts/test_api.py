import pytest

from tests.alerts.support import budget, create
from tests.support.tenants import add_member, logged_in

BUDGET = {"name": "Daily", "limit_usd": 5}
RULE = {"name": "Errors", "kind": "error_rate", "threshold": 5}


@pytest.fixture(scope="module")
def shared(make_project):
    return make_project()


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        *(("budgets", BUDGET | {"limit_usd": bad}, "limit_usd") for bad in (0, -1, "NaN", "1e400", "5,00", None, [])),
        *(("budgets", BUDGET | {"timezone": bad}, "timezone") for bad in ("Mars/Base", "../x", "Asia", "")),
        ("budgets", BUDGET | {"period": "year"}, "period"),
        ("budgets", BUDGET | {"thresholds": [0]}, "thresholds.0"),
        ("budgets", BUDGET | {"name": "a\0b"}, "name"),
        ("budgets", BUDGET | {"emails": ["a@example.com\nBcc: b@example.com"]}, "emails.0"),
        ("budgets", BUDGET | {"channels": [10**9]}, "channels"),
        ("budgets", BUDGET | {"per_user": True, "agent": "support"}, "per_user"),
        ("budgets", BUDGET | {"enforced": True}, "enforced"),
        *(("rules", RULE | {"threshold": bad}, "threshold") for bad in (None, 101, "nan")),
        ("rules", RULE | {"minutes": 10_000}, "minutes"),
        ("rules", RULE | {"kind": "silence", "node": "plan"}, "node"),
        ("channels", {"name": "Ops", "kind": "webhook", "url": "hooks.test"}, "url"),
    ],
)
def test_bad_input_is_refused_by_field(shared, path, body, field):
    reply = shared.api.post(path, json=body)
    assert reply.status_code == 400
    assert list(reply.json()["fields"]) == [field]


def test_a_budget_has_defaults_and_can_be_sent_back_as_it_came(project):
    made = create(project.api, "budgets", name="Daily", limit_usd=0.1, thresholds=[100, 50, 50])
    expected = {"limit_usd": "0.1", "period": "day", "timezone": "UTC", "thresholds": [50, 100], "enforce": False}
    assert made.items() >= expected.items()
    assert project.api.patch(f"budgets/{made['id']}", json=made).json() == made


def test_lists_page(project):
    made = [budget(project, name=str(number))["id"] for number in range(3)]
    first = project.api.get("budgets", params={"limit": 2}).json()
    rest = project.http.get(first["next"]).json()
    assert [row["id"] for row in first["results"] + rest["results"]] == made[::-1]
    assert rest["next"] is None


def test_other_projects_rows_look_missing(project, make_project):
    ids = {"budgets": budget(project)["id"], "rules": create(project.api, "rules", **RULE)["id"]}
    ids["alerts"] = project.api.post("alerts/test", json={"emails": []}).json()["id"]
    for other in (make_project(), make_project(org=project.org, slug="other")):
        for path, row_id in ids.items():
            assert other.api.get(path).json()["results"] == []
            assert other.api.get(f"{path}/{row_id}").status_code == 404


def test_only_admins_see_the_organisations_budgets(server, project):
    base = str(project.api.base_url)
    owner, member = logged_in(base, project.owner_email), logged_in(base, add_member(project.org, "member"))
    made = create(owner, "budgets", **BUDGET, scope="organisation")
    assert [row["id"] for row in owner.get("budgets").json()["results"]] == [made["id"]]
    for client in (member, project.api):
        assert client.get("budgets").json()["results"] == []
        assert client.get(f"budgets/{made['id']}/burn").status_code == 404
        assert client.post("budgets", json=BUDGET | {"scope": "organisation"}).status_code == 403
    assert project.api.delete(f"budgets/{made['id']}").status_code == 404
