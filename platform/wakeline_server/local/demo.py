"""Keeps the agents in examples/ running against a project of their own."""

import os
import sys

from django.db import transaction

from tenants.actions.projects import create_key, create_project, ensure_organisation
from tenants.models import Project, Role, Scope, User

KEY_NAME = "Demo agents"


@transaction.atomic
def ensure_project() -> Project:
    organisation = ensure_organisation("demo")
    # With no account yet, the one-time link makes its user the owner of every organisation.
    if not organisation.members.exists() and (first := User.objects.order_by("pk").first()):
        organisation.members.create(user=first, role=Role.OWNER)
    return organisation.projects.filter(slug="agents").first() or create_project("demo", "agents", "Agents")


def _fresh_key() -> str:
    """A key's secret is stored nowhere, so each start replaces the last one's."""
    project = ensure_project()
    project.keys.filter(name=KEY_NAME).delete()
    return create_key(project, [Scope.INGEST, Scope.READ], KEY_NAME)[1]


def run_agents() -> None:
    # The agents get neither the server's secrets nor the user's own tracing accounts.
    private = ("WAKELINE_", "LANGSMITH_", "LANGCHAIN_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    variables |= {"WAKELINE_URL": os.environ["WAKELINE_OWN_URL"], "WAKELINE_API_KEY": _fresh_key()}
    os.execve(sys.executable, [sys.executable, "-m", "examples.demo"], variables)
