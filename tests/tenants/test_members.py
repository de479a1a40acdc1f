from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.utils import timezone
from websockets.exceptions import ConnectionClosed

from tenants.models import Invitation, Member
from tests.support import wait_for
from tests.support.tenants import PASSWORD, create_project
from tests.tenants.support import AUTH, Visitor, mailed_link, open_socket


def invite(client, role="member", projects=None, **values):
    return client.post("invitations", json={"role": role, "projects": projects, **values})


def assign(client, member, role, projects=None):
    return client.put(f"members/{member.member_id}", json={"role": role, "projects": projects})


def test_an_emailed_invitation_gives_its_role_and_projects_once(server, project, owner, visitor, status_of):
    create_project(project.org, "secret")
    email = f"new@{project.org}.example"
    assert invite(owner, "viewer", [project.slug], email=email.upper()).json()["link"] is None
    link = mailed_link(server, email)

    assert "password" in visitor.accept(link, password="1234").json()["fields"]
    joined = visitor.accept(link, password=PASSWORD, email="ignored@example.com").json()
    assert (joined["role"], [each["slug"] for each in joined["projects"]]) == ("viewer", [project.slug])
    assert visitor.me()["user"]["email"] == email
    assert (status_of(visitor), status_of(visitor, "secret")) == (200, 404)
    assert Visitor(server.url).accept(link, password=PASSWORD).status_code == 404
    assert "member already" in invite(owner, email=email).json()["detail"]


def test_a_link_adds_a_second_organisation_to_an_account(project, owner, visitor):
    other = create_project()
    link = invite(owner).json()["link"]
    assert "Log in instead" in visitor.accept(link, email=other.owner_email, password="another password").text
    visitor.log_in(other.owner_email)
    assert visitor.accept(link).status_code == 200
    roles = {each["slug"]: each["role"] for each in visitor.me()["organisations"]}
    assert roles == {project.org: "member", other.org: "owner"}


def test_an_invitation_is_no_use_to_another_account(server, project, owner, visitor):
    invite(owner, email=f"new@{project.org}.example")
    visitor.log_in(create_project().owner_email)
    assert visitor.accept(mailed_link(server, f"new@{project.org}.example")).status_code == 403


@pytest.mark.parametrize("end", ["expires", "is withdrawn", "loses its sender", "is from a demoted sender"])
def test_an_invitation_ends_when_it(end, project, owner, person, visitor):
    admin = person("admin")
    made = invite(admin, "admin").json()
    if end == "expires":
        Invitation.objects.filter(pk=made["id"]).update(expires_at=timezone.now())
    elif end == "is withdrawn":
        owner.delete(f"invitations/{made['id']}")
    elif end == "loses its sender":
        owner.delete(f"members/{admin.member_id}")
    else:
        assign(owner, admin, "viewer")
    assert visitor.accept(made["link"], email=f"late@{project.org}.example", password=PASSWORD).status_code == 404
    assert owner.get("invitations").json()["results"] == []


def test_only_owners_touch_owners_and_members_only_leave(owner, person):
    admin, member, second = person("admin"), person("member"), person("owner")
    assert invite(admin, "owner").status_code == 403
    assert assign(admin, admin, "owner").status_code == 403
    assert assign(admin, second, "viewer").status_code == 403
    assert admin.delete(f"members/{second.member_id}").status_code == 403
    assert member.delete(f"members/{admin.member_id}").status_code == 403
    assert assign(admin, member, "viewer", ["missing"]).json()["fields"].keys() == {"projects"}
    assert member.delete(f"members/{member.member_id}").status_code == 204
    assert {each["email"] for each in owner.get("members").json()["results"]} == {
        owner.email,
        admin.email,
        second.email,
    }


def test_ids_of_another_organisation_look_missing(project, owner):
    other = create_project()
    member = Member.objects.get(user__email=other.owner_email)
    assert owner.delete(f"members/{member.pk}").status_code == 404
    assert project.api.delete(f"keys/{member.organisation.projects.get().keys.get().pk}").status_code == 404


def test_the_last_owner_stays_even_when_two_leave_at_once(project, owner, person):
    assert "last owner" in assign(owner, owner, "admin").json()["detail"]
    assert owner.delete(f"members/{owner.member_id}").status_code == 400
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda each: each.delete(f"members/{each.member_id}"), [owner, person("owner")])
    assert sorted(reply.status_code for reply in replies) == [204, 400]


def test_losing_access_closes_open_sockets(server, project, owner, person, status_of):
    removed, confined, logged_out = person("member"), person("member"), person("member")
    key = owner.post(project.api.base_url.join("keys"), json={"scopes": ["read"]}).json()
    revoked = httpx.Client(base_url=server.url, headers={"authorization": f"Bearer {key['secret']}"}, verify=False)
    clients = [removed, confined, logged_out, revoked]
    path = f"/ws/projects/{project.org}/{project.slug}/"
    sockets = [open_socket(server, path, client) for client in clients]
    with open_socket(server, path, owner) as untouched:
        owner.delete(f"members/{removed.member_id}")
        assign(owner, confined, "member", [])
        logged_out.delete(f"{server.url}{AUTH}/auth/session")
        project.api.delete(f"keys/{key['id']}")
        for socket in sockets:
            with socket, pytest.raises(ConnectionClosed, match="4403"):
                while True:
                    socket.recv(30)
        wait_for(lambda: [status_of(client) for client in clients] == [404, 404, 401, 401])
        assert untouched.ping().wait(30)


def test_the_audit_log_says_who_did_what_and_pages(project, owner, person):
    member = person("member")
    assign(owner, member, "viewer")
    owner.post("projects", json={"slug": "lab"})
    owner.delete("projects/lab")
    project.api.post("keys", json={"name": "ci", "scopes": ["read"]})

    page = owner.get("audit", params={"limit": 3}).json()
    entries = page["results"] + owner.get(page["next"]).json()["results"]
    assert [entry["action"] for entry in entries[:4]] == [
        "key.created", "project.deleted", "project.created", "member.changed",
    ]  # fmt: skip
    assert project.key[:9] in entries[0]["actor"] and project.key not in str(entries)
    assert (entries[3]["actor"], entries[3]["target"]) == (owner.email, member.email)
    assert entries[3]["details"] == {"role": "viewer", "was": "member", "projects": "all"}
    assert len(owner.get("audit", params={"project": "lab", "q": "DELETED"}).json()["results"]) == 1
