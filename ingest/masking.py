"""Masks a request in the web process, so that what a project hides never reaches Postgres, not even the inbox."""

import re
from operator import attrgetter

import msgspec

from tenants.models import Project
from traces.masks import Masker
from traces.records import Content, Delivery, Report
from traces.repeats import without_repeats

JOINED = 64  # values searched at once: about 100 KB, which stays in the processor's cache

# Every field that `_mask_report` changes.
_masked_fields = attrgetter(
    "question", "answer", "message", "user_id", "thread_id", "agent", "service", "name", "tags", "metadata"
)
_ERROR_TYPE = re.compile(r"[\w.]*(?:Error|Exception)(?=:|$)")


def mask(delivery: Delivery, project: Project) -> None:
    """In place."""
    if not project.store_content:
        _drop_content(delivery)
    masker = Masker(project)
    contents = [event.content for event in delivery.events]
    reports = [event.report for event in delivery.events]
    # Most requests hold nothing to mask, and a few long searches are far cheaper than one for each part.
    parts = without_repeats([part for c in contents for part in (c.input, c.output, c.attributes, c.error) if part])
    suspect = any(masker.may_match(b"\n".join(parts[at : at + JOINED])) for at in range(0, len(parts), JOINED))
    if suspect:
        for content in contents:
            content.input, content.output = masker.document(content.input), masker.document(content.output)
            content.attributes, content.error = masker.document(content.attributes), masker.document(content.error)
    personal = project.mask_emails or project.mask_cards  # half of one, in an excerpt, matches no search
    if suspect or personal or masker.may_match(msgspec.json.encode(set(map(_masked_fields, reports)))):
        for report in reports:
            _mask_report(report, masker)
    for score in delivery.scores:
        masker.score(score)
    delivery.rejected[:1] = map(masker.text, delivery.rejected[:1])  # the one that is kept
    if masker.out_of_time:
        delivery.warnings.append("A custom masking pattern took too long, so some texts were hidden whole.")


def _mask_report(report: Report, masker: Masker) -> None:
    """Names of nodes and models stay: they come from code, and graphs and prices depend on them."""
    report.question, report.answer = masker.excerpt(report.question), masker.excerpt(report.answer)
    report.message = masker.excerpt(report.message)
    report.user_id = report.user_id and masker.identifier(report.user_id)
    report.thread_id = report.thread_id and masker.identifier(report.thread_id)
    report.agent = report.agent and masker.text(report.agent)
    report.service = report.service and masker.text(report.service)
    if report.name and report.name != report.node:
        report.name = masker.text(report.name)
    if report.tags:
        report.tags = tuple(sorted(set(map(masker.text, report.tags))))
    if report.metadata:
        report.metadata = tuple(sorted((masker.text(key), masker.named(key, text)) for key, text in report.metadata))


def _drop_content(delivery: Delivery) -> None:
    for event in delivery.events:
        event.content, report = Content(), event.report
        report.question = report.answer = None
        if report.message and report.outcome != "stopped":  # why a run was stopped is in our own words
            found = _ERROR_TYPE.match(report.message)
            report.message = found[0] if found else None
