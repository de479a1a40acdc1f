"""A run is posted when it starts and patched when it ends. Either may leave out what the other says."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Raw, Struct

from ingest.conventions import langgraph
from ingest.conventions.langsmith import kind_of, read_ending
from ingest.conventions.previews import add_previews
from ingest.conventions.replies import read_reply
from ingest.conventions.usage import read_usage
from ingest.conventions.values import as_label, as_object, as_picodollars
from ingest.protocols.fields import hex_id, time_us
from traces import jsontext
from traces.messages.parts import first
from traces.records import Content, Event, Report

TraceOf = Callable[[str], str | None]

_MILLISECOND = 1000
_NOTHING = (b"", b"null")


class Run(Struct, gc=False):
    id: str | None = None
    trace_id: str | None = None
    parent_run_id: str | None = None
    dotted_order: str | None = None
    name: str | None = None
    run_type: str | None = None
    session_name: str | None = None
    start_time: str | float | None = None
    end_time: str | float | None = None
    tags: Any = None
    inputs: Raw = Raw()
    outputs: Raw = Raw()
    extra: Any = None
    error: Any = None
    status: Any = None
    events: Any = None
    serialized: Any = None
    reference_example_id: Any = None


_run = jsontext.decoder(Run)


class RunReader:
    """Reads the runs of one request. Clients may leave a run's trace unsaid, and then its parent's is taken."""

    def __init__(self, trace_of: TraceOf = lambda run_id: None) -> None:
        self.trace_of = trace_of
        self.traces: dict[str, str] = {}

    def read(self, operation: str, run_id: str | None, text: Raw) -> Event:
        return self._translate(operation, run_id, jsontext.decode(text, _run))

    def read_parts(self, operation: str, run_id: str, parts: dict[str, bytes]) -> Event:
        run = jsontext.decode(parts.get("", b"{}"), _run)
        for field, data in parts.items():
            if field in ("inputs", "outputs"):
                setattr(run, field, Raw(data))
            elif field in ("extra", "error", "events", "serialized"):
                setattr(run, field, jsontext.parsed(data))
        return self._translate(operation, run_id, run)

    def _translate(self, operation: str, run_id: str | None, run: Run) -> Event:
        report = Report(
            span_id=hex_id(run_id or run.id, "id"),
            parent_id=hex_id(run.parent_run_id, "parent_run_id") if run.parent_run_id else None,
            name=as_label(run.name),
            kind=kind_of(run.run_type) if run.run_type else None,
            source="langsmith",
            service=as_label(run.session_name),
        )
        _read_times(operation, run, report)
        inputs, outputs = bytes(run.inputs), bytes(run.outputs)
        content = Content(
            input=None if inputs in _NOTHING else inputs,
            output=None if outputs in _NOTHING or (outputs == b"{}" and report.ended_us is None) else outputs,
        )
        if report.ended_us is not None:
            read_ending(report, content, run.error, run.status)
        extra = as_object(run.extra)
        metadata = as_object(extra.get("metadata"))
        if report.kind in ("model", "embedding", None):
            metadata = _read_call(run, extra, metadata, report, content)
        elif "usage_metadata" in metadata:
            _read_usage(metadata, report)
        langgraph.read_metadata(report, metadata)
        if run.tags:
            langgraph.add_tags(report, run.tags)
        add_previews(report, content)
        for field in ("tags", "events", "serialized", "reference_example_id"):
            if value := getattr(run, field):
                extra[field] = value
        content.attributes = jsontext.encode(extra) if extra else None
        trace_id = self.traces[report.span_id] = self._trace_id(operation, run, report)
        return Event(trace_id, report, content)

    def _trace_id(self, operation: str, run: Run, report: Report) -> str:
        if run.trace_id:
            return hex_id(run.trace_id, "trace_id")
        if run.dotted_order:  # TIMEZID for each run from the root down, joined by dots
            return hex_id(run.dotted_order.partition(".")[0].partition("Z")[2], "dotted_order")
        if operation == "post" and report.parent_id is None:
            return report.span_id
        known = report.parent_id or report.span_id
        return self.traces.get(known) or self.trace_of(known) or known


def _read_times(operation: str, run: Run, report: Report) -> None:
    if run.start_time is not None:
        report.started_us = time_us(run.start_time, "start_time", _MILLISECOND)
    if run.end_time is not None:
        # JavaScript counts runs in the microseconds of a start, so a fast one seems to end before it began.
        report.ended_us = max(time_us(run.end_time, "end_time", _MILLISECOND), report.started_us or 0)
        report.outcome = "ok"
    elif run.start_time is None and operation == "post":
        raise ValueError("a run needs `start_time`")


def _read_usage(metadata: dict[str, Any], report: Report) -> None:
    usage = as_object(metadata.get("usage_metadata"))
    report.usage, report.reported_cost = read_usage(usage), as_picodollars(usage.get("total_cost"))


def _read_call(
    run: Run, extra: dict[str, Any], metadata: dict[str, Any], report: Report, content: Content
) -> dict[str, Any]:
    """Gives the metadata without the call's parameters, which LangChain copies into it."""
    parameters = as_object(extra.get("invocation_params"))
    _read_usage(metadata, report)
    report.model = as_label(metadata.get("ls_model_name") or first(parameters, "model", "model_name", "model_id"))
    report.provider = as_label(metadata.get("ls_provider"))
    read_reply(content.output, report)
    if report.kind is None and report.usage is None:  # a bare patch, perhaps of no model call at all
        report.model = report.response_id = None
    for event in run.events if isinstance(run.events, list) else ():
        if isinstance(event, dict) and event.get("name") == "new_token":
            with suppress(ValueError):
                if isinstance(moment := event.get("time"), str | int):
                    report.first_token_us = time_us(moment, "time", _MILLISECOND)
            break
    return {key: value for key, value in metadata.items() if key not in parameters} if parameters else metadata
