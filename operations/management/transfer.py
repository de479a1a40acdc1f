"""What the export and import commands share."""

import sys
from typing import Any

import click
from django.core.management import CommandError

from tenants.models import Project


def project_named(name: str) -> Project:
    org, _, slug = name.partition("/")
    project = Project.objects.filter(organisation__slug=org, slug=slug).first()
    if project is None:
        raise CommandError(f'There is no project "{name}". Name one as ORG/PROJECT.')
    return project


def progress_bar(label: str, length: int) -> Any:
    return click.progressbar(length=length, label=label, file=sys.stderr)
