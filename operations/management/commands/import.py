import gzip
import io
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import click
from django.core.management import CommandError

from ingest import importing, inbox
from ingest.api import pipeline
from operations import health
from operations.management.progress import progress_bar
from tenants import audit
from tenants.actions.projects import find_project
from tenants.db import tenant
from tenants.management.base import TenantCommand
from tenants.models import Project

MAX_SHOWN = 20
# An import keeps this many batches ahead of the workers at most, so that live steps never wait behind it for long.
AHEAD_BATCHES = 5


class Command(TenantCommand):
    help = "Reads spans from Wakeline's JSON and JSON Lines exports and from OTLP JSON files. Importing twice is safe."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="ORG/PROJECT")
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="may be gzipped, if it ends in .gz")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        self.spans = self.rejected = 0
        for path in options["files"]:
            try:
                self.read(project, path)
            except UnicodeError:
                self.reject(path, "it is not UTF-8 text. Save it as UTF-8.")
            except (OSError, EOFError, ValueError) as error:
                self.reject(path, getattr(error, "strerror", None) or str(error))
        with tenant(project.pk):
            audit.record(None, "data.imported", project, "spans", spans=self.spans)
        later = "" if _wait(project, 0) else " They will show once a worker runs."
        click.echo(f"Imported {self.spans:,} spans.{later}")
        if self.rejected:
            raise CommandError(f"{self.rejected:,} could not be read." if self.spans else "Nothing could be read.")

    def read(self, project: Project, path: Path) -> None:
        with path.open("rb") as raw, progress_bar(path.name, path.stat().st_size) as bar:
            file = io.TextIOWrapper(gzip.open(raw) if path.suffix.lower() == ".gz" else raw, "utf-8-sig")  # noqa: SIM115
            for delivery in importing.read(file):
                self.spans += len(delivery.events)
                if posting := inbox.prepare(project, delivery):
                    with tenant(project.pk):
                        inbox.post(posting)
                for reason in delivery.rejected:
                    self.reject(path, reason)
                bar.update(raw.tell() - bar.pos if raw.seekable() else 0)
                _wait(project, AHEAD_BATCHES)

    def reject(self, path: Path, reason: str) -> None:
        self.rejected += 1
        if self.rejected <= MAX_SHOWN:
            click.echo(f"{path}: {reason}", err=True)


def _wait(project: Project, batches: int) -> bool:
    """Until no more than this many batches wait. False if no worker is there to take them."""
    while True:
        with tenant(project.pk):
            if pipeline(project.pk).waiting_batches <= batches:
                return True
        if not health.working_parts().get("worker"):
            return False
        time.sleep(0.1)
