from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from django.core.management import CommandError
from rest_framework.exceptions import APIException

from operations.management.progress import progress_bar
from tenants import audit
from tenants.actions.projects import find_project
from tenants.api import checked
from tenants.db import tenant
from tenants.management.base import TenantCommand
from tenants.models import Project
from tenants.rest import faults
from traces import export
from traces.api.export import ExportQuery, selection
from traces.api.traces import access_trace
from traces.export import report
from traces.export.formats import FORMATS

REPORTS = {"json": report.as_json, "html": report.as_html}


class Command(TenantCommand):
    help = "Writes a project's spans or traces to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="ORG/PROJECT")
        parser.add_argument("--output", "-o", default="-", help="the file to write; standard output if left out")
        parser.add_argument("--kind", choices=["spans", "traces"], default="spans")
        parser.add_argument("--trace", metavar="ID", help="one trace, as json or html")
        parser.add_argument("--format", choices=[*FORMATS, *REPORTS], help="by default, from the file's ending")
        parser.add_argument("--filter", help="as in the filter box, such as 'status:error cost>0.1'")
        parser.add_argument("--from", metavar="TIME")
        parser.add_argument("--to", metavar="TIME")
        parser.add_argument("--cursor", help="only what has changed since the export that printed this")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        formats = list(REPORTS if options["trace"] else FORMATS)
        ending = Path(options["output"]).suffix[1:].lower()
        options["format"] = options["format"] or (ending if ending in formats else formats[0])
        if options["format"] not in formats:
            raise CommandError(
                f"{'With' if options['trace'] else 'Without'} --trace, the formats are {', '.join(formats)}."
            )
        try:
            (self.one_trace if options["trace"] else self.many)(project, options)
        except APIException as error:
            raise CommandError(
                " ".join(f"{field}: {text}".lstrip(": ") for field, text in faults(error.detail))
            ) from None

    def one_trace(self, project: Project, options: dict[str, Any]) -> None:
        with tenant(project.pk):
            trace = access_trace(project.pk, options["trace"])
            audit.record(None, "data.exported", project, trace.trace_id.hex, format=options["format"], traces=1)
        _save(options["output"], REPORTS[options["format"]](trace))

    def many(self, project: Project, options: dict[str, Any]) -> None:
        given = {name: options[name] for name in ("format", "filter", "from", "to", "cursor") if options[name]}
        with tenant(project.pk):
            chosen = selection(project, checked(ExportQuery, given))
            audit.record(None, "data.exported", project, options["kind"], format=options["format"], traces=len(chosen))
        with progress_bar("Exporting", len(chosen)) as bar:
            _save(options["output"], export.write(options["kind"], chosen, options["format"], bar.update))
        click.echo(f"Exported {len(chosen):,} traces. For what changes next, add --cursor {chosen.version}", err=True)


def _save(path: str, blocks: Iterator[bytes]) -> None:
    try:
        with click.open_file(path, "wb") as file:
            file.writelines(blocks)
    except OSError as error:
        raise CommandError(f"Can't write {path}: {error.strerror}.") from None
