"""Organisations, people and keys for tests, made without the cost of hashing a password each time."""

import functools
import secrets
from dataclasses import dataclass

import httpx
from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.test import Client

from tenants.actions import projects
from tenants.models import Member, Organisation, Project, Scope, User

PASSWORD = "correct horse battery"


@dataclass
class Tenant:
    id: int
    org: str
    slug: str
    key: str
    owner_email: str
    password: str = PASSWORD


@functools.cache
def _hashed():
    return make_password(PASSWORD)


def add_member(org, role):
    """Returns the new member's email. The password is PASSWORD."""
    user = User.objects.create(email=f"{role}-{secrets.token_hex(4)}@example.com", password=_hashed())
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    Member.objects.create(organisation=Organisation.objects.get(slug=org), user=user, role=role)
    return user.email


def add_key(project_id, *scopes):
    return projects.create_key(Project.objects.get(pk=project_id), scopes)[1]


def create_project(org=None, slug="shop"):
    """A project in a fresh organisation, or in `org`, with a new owner and a key of all scopes."""
    org = org or f"org-{secrets.token_hex(4)}"
    project = projects.create_project(org, slug)
    return Tenant(project.pk, org, slug, add_key(project.pk, *Scope), add_member(org, "owner"))


def session_cookies(email):
    """The cookies of a logged-in browser."""
    client = Client()
    client.force_login(User.objects.get(email=email))
    return {
        settings.SESSION_COOKIE_NAME: client.cookies[settings.SESSION_COOKIE_NAME].value,
        settings.CSRF_COOKIE_NAME: secrets.token_hex(16),
    }


def logged_in(base_url, email):
    """An httpx client that acts as this person's browser."""
    cookies = session_cookies(email)
    headers = {"x-csrftoken": cookies[settings.CSRF_COOKIE_NAME]}
    return httpx.Client(base_url=base_url, cookies=cookies, headers=headers, timeout=30, verify=False)
