"""The second wall, tested with the first one left out: no query here filters by project."""

import pytest
from django.db import ProgrammingError, transaction

from alerts.models import Budget
from operations.erasure.tenants import tables_with
from tenants.db import maintenance, tenant
from tests.data.support import chat
from tests.support.spans import get, send
from tests.support.tenants import logged_in
from traces import sql
from traces.models import Trace


@pytest.fixture(scope="module")
def pair(make_project):
    """Two tenants that hold the same trace id."""
    pair = make_project(), make_project()
    for project in pair:
        send(project, chat(f"word{project.id}", trace_id="ab" * 16, thread_id="t", user_id="u"))
        project.api.post("budgets", json={"name": "b", "limit_usd": "1", "period": "day"}).raise_for_status()
    return pair


def visible():
    tables = set(tables_with("project_id"))
    return {table: found for table in tables if (found := sql.run(f"SELECT DISTINCT project_id FROM {table}"))}


def test_every_table_with_a_project_forces_row_security_on_a_role_that_obeys_it(server):
    exposed = sql.run(
        "SELECT relname::text FROM pg_class JOIN pg_attribute ON attrelid = oid AND attname = 'project_id' "
        "WHERE relkind IN ('r', 'p') AND relname NOT LIKE 'tenants%%' AND NOT (relrowsecurity AND relforcerowsecurity)"
    )
    assert {name for (name,) in exposed} == set(), "Add ProtectRows to the table's migration."
    assert sql.run("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user") == [(False,)]


def test_a_query_with_no_filter_sees_one_tenant_or_none(pair):
    for project in pair:
        with tenant(project.id):
            seen = visible()
        assert len(seen) >= 8
        assert all(found == [(project.id,)] for found in seen.values()), seen
    assert visible() == {}


def test_another_tenants_rows_cannot_be_changed_or_planted(pair):
    ours, theirs = pair
    with tenant(ours.id):
        assert Trace.objects.update(name="changed") == 1
        with pytest.raises(ProgrammingError, match="row-level security"), transaction.atomic():
            Trace.objects.update(project_id=theirs.id, trace_id="cd" * 16)
    assert get(theirs, "traces")["results"][0]["name"] == "agent"


def test_search_keeps_tenants_apart(pair):
    ours, theirs = pair
    assert [len(get(ours, "traces", q=f"word{each.id}")["results"]) for each in (ours, theirs)] == [1, 0]


def test_a_nested_scope_ends_with_its_block_even_on_an_error(pair):
    ours, theirs = pair

    def projects():
        return set(Trace.objects.values_list("project_id", flat=True))

    with tenant(ours.id):
        with maintenance():
            assert projects() >= {ours.id, theirs.id}
        assert projects() == {ours.id}
        with pytest.raises(KeyError), tenant(theirs.id):
            assert projects() == {theirs.id}
            raise KeyError
        assert projects() == {ours.id}
    assert projects() == set()


def test_an_organisations_budget_is_seen_by_its_projects_alone(project, make_project, pair):
    sibling = make_project(org=project.org, slug="other")
    budget = {"name": "shared", "limit_usd": "1", "period": "day", "scope": "organisation"}
    logged_in(project.api.base_url, project.owner_email).post("budgets", json=budget).raise_for_status()
    for viewer, names in ((sibling, ["shared"]), (pair[0], ["b"])):
        with tenant(viewer.id):
            assert list(Budget.objects.values_list("name", flat=True)) == names
