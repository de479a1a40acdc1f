from typing import Any

from django.core.management import CommandError, CommandParser

from tenants.actions.projects import create_project
from tenants.management.base import TenantCommand
from tenants.models import Project


class Command(TenantCommand):
    help = "Create or list projects."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Create a project, and its organisation if that is new.")
        create.add_argument("path", metavar="ORG/PROJECT")
        create.add_argument("--name", default="", help="The name shown in the app.")
        actions.add_parser("list", help="List every project.")

    def handle(self, *args: Any, action: str, path: str = "", name: str = "", **options: Any) -> str:
        if action == "list":
            return "\n".join(sorted(map(str, Project.objects.select_related("organisation"))))
        if path.count("/") != 1:
            raise CommandError("Name the project as ORG/PROJECT, for example acme/shop.")
        org, slug = path.split("/")
        return f"Created {create_project(org, slug, name)}."
