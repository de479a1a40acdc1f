import sys
from getpass import getpass
from typing import Any

from django.core.management import CommandError, CommandParser

from tenants.actions.accounts import create_user, recover_account
from tenants.management.base import TenantCommand
from tenants.models import Role


def _first_line() -> str:
    line = sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace")
    if "\ufffd" in line or "\0" in line:
        raise CommandError("The password on standard input is not UTF-8 text. Save it as UTF-8.")
    return line


class Command(TenantCommand):
    help = "Create a member, or let someone back in."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Create a member, and the organisation if it is new.")
        reset = actions.add_parser("reset", help="Set a new password and turn two-step login off.")
        for action in (create, reset):
            action.add_argument("email")
            action.add_argument("--password-stdin", action="store_true", help="Read the password instead of asking.")
        create.add_argument("--org", required=True)
        create.add_argument("--role", choices=Role.values, default=Role.MEMBER.value)
        create.add_argument("--operator", action="store_true", help="Also give access to the admin site.")

    def handle(self, *args: Any, action: str, email: str, password_stdin: bool, **options: Any) -> str:
        password = (_first_line() if password_stdin else getpass()).strip()  # as the login form does
        if action == "reset":
            return f"{recover_account(email, password)} can log in with the new password."
        member = create_user(email, password, options["org"], options["role"], operator=options["operator"])
        return f"Added {member} to {member.organisation} as {member.role}."
