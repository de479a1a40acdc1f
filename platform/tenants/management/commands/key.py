from typing import Any

from django.core.management import CommandError, CommandParser

from tenants.actions.projects import create_key, find_project, revoke_key
from tenants.management.base import TenantCommand


class Command(TenantCommand):
    help = "Create, list or revoke a project's API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new key. It can't be shown again.")
        listing = actions.add_parser("list", help="List the keys with their ids.")
        revoke = actions.add_parser("revoke", help="Revoke a key.")
        for action in (create, listing, revoke):
            action.add_argument("path", metavar="ORG/PROJECT")
        create.add_argument("--scopes", default="ingest", help="Any of ingest,read,manage (default: ingest).")
        create.add_argument("--name", default="", help="What the key is for.")
        revoke.add_argument("id", type=int, help="As shown by `key list`.")

    def handle(self, *args: Any, action: str, path: str, **options: Any) -> str:
        project = find_project(path)
        if action == "create":
            return create_key(project, options["scopes"].lower().replace(",", " ").split(), options["name"])[1]
        if action == "list":
            return "\n".join(f"{key.pk}\t{','.join(key.scopes)}\t{key}" for key in project.keys.order_by("id"))
        key = project.keys.filter(pk=options["id"]).first()
        if key is None:
            raise CommandError(f"{project} has no key with the id {options['id']}.")
        revoke_key(key, actor=None)
        return f"Revoked {key}."
