"""This file is read before Django is set up, so the fixtures do their own imports."""

import pytest


@pytest.fixture
def person(server, project):
    """Gives a logged-in client, based at the organisation's API, for a new member of `project`'s organisation."""
    from tenants.models import Member
    from tests.support.tenants import add_member, logged_in

    def person(role):
        email = add_member(project.org, role) if role else project.owner_email
        client = logged_in(f"{server.url}/api/v1/organisations/{project.org}/", email)
        client.email, client.member_id = email, Member.objects.get(user__email=email).pk
        return client

    return person


@pytest.fixture
def owner(person):
    return person(None)


@pytest.fixture
def visitor(server):
    from tests.tenants.support import Visitor

    return Visitor(server.url)


@pytest.fixture
def status_of(project):
    """The status that a client gets for a project's list of traces."""

    def status_of(client, slug=project.slug):
        return client.get(client.base_url.join(f"/api/v1/projects/{project.org}/{slug}/traces")).status_code

    return status_of
