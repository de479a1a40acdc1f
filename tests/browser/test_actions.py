"""Buttons that change or hand out something: retry, erase, delete, download and log out."""

import json
import re

from playwright.sync_api import expect

from ingest.models import Batch
from tenants.db import tenant
from tenants.models import Member
from tests.ingest.test_inbox import one_span, stored
from tests.support.spans import Run, get, send

SCROLL = "list => { list.style.maxHeight = '60px'; list.scrollTop = 20 }"


def asking(question, **fields):
    return Run(input={"messages": [{"type": "human", "content": question}]}, **fields)


def test_a_batch_that_was_set_aside_is_retried(project, page, home):
    [batch] = stored(project, b"\x09 from a newer version")
    page.goto(f"{home}/ingest")
    row = page.get_by_role("row", name="Batch set aside")
    expect(row).to_contain_text("format 9")

    with tenant(project.id):
        Batch.objects.filter(id=batch).update(body=one_span("c" * 32))  # as an upgrade would make it readable
    row.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("Everything sent was taken in")).to_be_visible()
    assert project.drain()["failed"] == 0
    assert [trace["id"] for trace in get(project, "traces")["results"]] == ["c" * 32]


def erase(page):
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()


def test_a_trace_is_erased_from_its_page_and_from_the_drawer(project, page, home):
    first, second, kept = (asking(question) for question in ("Forget one", "Forget two", "Keep this"))
    send(project, first, second, kept)
    rows = page.get_by_role("table", name="Traces").get_by_role("link")

    page.goto(f"{home}/traces/{first.id}")
    erase(page)
    expect(page).to_have_url(f"{home}/traces")
    expect(rows).to_have_count(2)

    page.goto(f"{home}/traces?filter=status:ok")
    page.get_by_role("link", name="Forget two").click()
    page.locator(".trace-list .table-scroll").evaluate(SCROLL)  # which holds the list still
    erase(page)
    expect(rows).to_have_text(["Keep this"])
    expect(page).to_have_url(re.compile(r"/traces\?filter=status(:|%3A)ok$"))
    assert [trace["id"] for trace in get(project, "traces")["results"]] == [kept.id]


def test_a_trace_downloads_as_json_and_as_a_report_that_opens_offline(project, page, home, open_page, tmp_path):
    run = asking("Where is <b>order</b> 7?")
    run.call(run.node("plan"), output="In Porto")
    send(project, run)
    page.goto(f"{home}/traces/{run.id}")

    def download(choice):
        page.get_by_role("button", name="Export this trace").click()
        with page.expect_download() as saved:
            page.get_by_role("menuitem", name=choice).click()
        saved.value.save_as(path := tmp_path / saved.value.suggested_filename)
        return path

    document = download("JSON")
    assert (document.suffix, run.id in document.name) == (".json", True)
    assert [span["output"] for span in json.loads(document.read_bytes())["spans"]] == [None, None, "In Porto"]

    report = open_page(offline=True)
    report.goto(download("HTML report").as_uri())
    expect(report.get_by_text("Where is <b>order</b> 7?", exact=True)).to_be_visible()
    expect(report.locator("dl")).to_contain_text("$0.0028")
    report.get_by_text("gpt-4.1").click()
    expect(report.get_by_text("In Porto")).to_be_visible()


def test_logging_out_ends_the_session_in_every_tab(project, page, home):
    send(project, asking("A private question"))
    other = page.context.new_page()
    for tab in (other, page):
        tab.goto(f"{home}/traces")
        expect(tab.get_by_text("A private question")).to_be_visible()
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}

    page.get_by_role("button", name=project.owner_email).click()
    page.get_by_role("menuitem", name="Log out").click()
    for tab in (page, other):
        expect(tab.get_by_role("heading", name="Log in to Wakeline")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Log in to Wakeline")).to_be_visible()
    copied = {"cookie": f"wakeline_session={cookies['wakeline_session']}", "authorization": ""}
    assert project.api.get("traces", headers=copied).status_code == 401


def test_someone_with_no_project_can_log_out(project, page):
    Member.objects.filter(user__email=project.owner_email).delete()
    page.goto("/")
    expect(page.get_by_text("You are in no organisation")).to_be_visible()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in to Wakeline")).to_be_visible()


def test_a_rule_is_deleted_only_after_asking(project, page, home):
    project.api.post("rules", json={"name": "Quiet", "kind": "silence"}).raise_for_status()
    page.goto(f"{home}/alerts?tab=rules")
    page.get_by_role("button", name="Delete Quiet").click()
    assert len(get(project, "rules")["results"]) == 1
    page.get_by_role("dialog", name="Delete Quiet?").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No rules")).to_be_visible()
