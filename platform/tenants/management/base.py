from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError


class TenantCommand(BaseCommand):
    """Reports a refused action in one line."""

    requires_system_checks: list[str] = []  # they would import every view, which doubles the time a command takes

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
