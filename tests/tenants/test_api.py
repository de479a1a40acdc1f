import base64
import re

import httpx
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from tenants.access import secret_from
from tenants.models import ApiKey, AuditEntry, Project, User
from tests.support.tenants import add_key, create_project
from tests.tenants.support import Visitor


def test_a_key_is_shown_once_stored_hashed_and_taken_three_ways(project):
    made = project.api.post("keys", json={"name": "ci", "scopes": ["read", "read"]}).json()
    secret = made["secret"]
    assert made["scopes"] == ["read"]
    assert secret not in project.api.get("keys").text + str(ApiKey.objects.filter(pk=made["id"]).values()[0])
    url = project.api.base_url.join("traces")
    for way in (
        {"headers": {"Authorization": f"bearer {secret}"}},
        {"headers": {"x-api-key": secret}},
        {"auth": ("", secret)},
    ):
        assert httpx.get(url, verify=False, **way).status_code == 200
    assert project.api.get("keys").json()["results"][0]["last_used_at"]


def test_a_key_cannot_make_a_stronger_one(project):
    headers = {"Authorization": f"Bearer {add_key(project.id, 'manage')}"}
    assert project.api.post("keys", json={"scopes": ["read"]}, headers=headers).json()["fields"].keys() == {"scopes"}


@given(st.text(), st.sampled_from(["", "Basic ", "Bearer "]))
def test_any_header_gives_a_secret_or_none(text, scheme):
    assert secret_from({"authorization": scheme + text}) != ""
    basic = base64.b64encode(f"anyone:{text}".encode()).decode()
    assert secret_from({"authorization": f"Basic {basic}"}) == (text.strip() or None)


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b'{"name": "caf\xe9"}', 400, "not valid JSON"),
        (b"[]", 400, "Expected a dictionary"),
        (b'{"scopes": ["read", "root"]}', 400, "scopes.1"),
        (b'{"scopes": []}', 400, "one or more"),
        (b'{"scopes": ["read"], "name": "a\\u0000"}', 400, "name: Null characters"),
        (b" " * 3_000_000, 413, "larger than"),
        (b'\xef\xbb\xbf{"scopes": ["read"]}', 201, "wl_"),
        ([b'{"scopes":', b'["read"]}'], 201, "wl_"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_is_read_or_its_fault_named(project, body, status, says):
    reply = project.api.post("keys", content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, says in reply.text) == (status, True), reply.text


def test_the_schema_is_valid_and_describes_every_view(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yml")
    assert "KeyPage" in (tmp_path / "schema.yml").read_text()


def test_the_reference_loads_only_from_this_server(visitor):
    assert visitor.get("/api/schema").json()["openapi"] == "3.1.0"
    sources = re.findall(r'(?:src|href)="([^"]+)"', visitor.get("/api/docs").text)
    assert len(sources) >= 3
    assert all(source.startswith("/static/") and visitor.get(source).status_code == 200 for source in sources)


def test_the_commands_make_a_project_a_key_and_a_member(server, project):
    path, email = f"{project.org}-cli/shop", f"cli@{project.org}.example"
    server.run("project", "create", path)
    key = server.run("key", "create", path, "--scopes", "ingest, read").stdout
    assert re.fullmatch(r"wl_\w{48}\n", key)
    assert project.http.get(f"/api/v1/projects/{path}/traces", auth=("", key.strip())).status_code == 200
    server.run(
        "user",
        "create",
        email,
        "--org",
        f"{project.org}-cli",
        "--role",
        "owner",
        "--password-stdin",
        input=" a b c d e\n",
    )
    assert Visitor(server.url).log_in(email, " a b c d e").status_code == 200
    refused = server.run("project", "create", "Acme Inc/shop", check=False)
    assert refused.returncode == 1 and "lower-case" in refused.stderr and "Traceback" not in refused.stderr


def test_the_operator_sets_quotas_but_cannot_delete_a_last_owner(server, owner):
    User.objects.filter(email=owner.email).update(is_superuser=True)
    other, admin = create_project(), f"{server.url}/admin/tenants"
    owner.post(
        f"{admin}/project/{other.id}/change/", data={"name": "Shop", "max_spans_per_minute": 60, "max_backlog_mb": 1}
    )
    changed = Project.objects.get(pk=other.id)
    assert (changed.max_spans_per_minute, changed.max_backlog_mb) == (60, 1)
    assert AuditEntry.objects.filter(organisation=changed.organisation).latest("id").actor == owner.email

    user = User.objects.get(email=other.owner_email)
    assert owner.get(f"{admin}/user/{user.pk}/change/").status_code == 200
    assert "The last owner of" in owner.post(f"{admin}/user/{user.pk}/delete/", data={"post": "yes"}).text
    assert (
        owner.post(f"{admin}/organisation/{changed.organisation_id}/delete/", data={"post": "yes"}).status_code == 302
    )
    assert owner.post(f"{admin}/user/{user.pk}/delete/", data={"post": "yes"}).status_code == 302
    assert not User.objects.filter(pk=user.pk).exists()
