"""Everyday jobs on the demo's data, each in at most three clicks from the overview."""

import csv
import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from playwright.sync_api import expect

import wakeline
from examples.agents import orders, stock
from examples.conditions import Conditions
from examples.demo import history
from tests.support.spans import get

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def project(make_project, server):
    project = make_project()
    wakeline.init(server.url, project.key, service="shop")
    history.fill(lambda thread: False, days=2)
    project.drain()
    yield project
    wakeline.shutdown()


@pytest.fixture
def overview(page, home):
    page.goto(home)
    return page


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title))


def all_runs(project):
    page = get(project, "traces", limit=500)
    assert page["next"] is None
    return page["results"]


def test_find_the_message_that_made_the_dearest_run_dear(overview):
    card(overview, "Most expensive runs").locator(".row-link").first.click()
    expect(overview.get_by_role("heading", level=1)).to_have_text(orders.SWOLLEN_QUESTION)
    overview.get_by_title("Show the priciest call").click()
    expect(overview.locator(".message[data-role=tool]").get_by_text("Largest message")).to_be_in_viewport()


def test_open_a_run_that_is_looping_now(overview, project):
    seen, waits = threading.Event(), iter(range(40))

    def run_away():
        # It pauses after some rounds, so that it is still running however slow the machine is.
        conditions = Conditions(paced=True, wait=lambda seconds: next(waits, None) is None and seen.wait(120))
        with suppress(RecursionError):
            stock.stock_sync(conditions).invoke({"messages": [("user", stock.RUNAWAY_REQUEST)]})

    running = threading.Thread(target=run_away)
    running.start()
    try:
        card(overview, "Open findings").get_by_role("listitem").filter(
            has=overview.locator("[data-status=running]")
        ).get_by_role("link").first.click()
        expect(overview.get_by_role("heading", level=1)).to_have_text(stock.RUNAWAY_REQUEST)
        expect(overview.locator(".trace-summary")).to_contain_text("Statusrunning")
    finally:
        seen.set()
        running.join()
        wakeline.flush()
        project.drain()


def test_see_what_waits_for_a_person(overview, project):
    waiting = get(project, "threads", status="waiting")["results"]
    card(overview, "Waiting for a person").get_by_role("link", name="All waiting").click()
    rows = overview.get_by_role("table", name="Threads").locator("tbody tr")
    assert len(waiting) >= 3
    expect(rows).to_contain_text([thread["last_run"]["message"] for thread in waiting])


def test_find_the_top_spending_user(overview, project):
    spent = Counter()
    for run in all_runs(project):
        spent[run["user_id"]] += Decimal(run["cost_usd"] or 0)
    del spent[None]
    overview.get_by_role("link", name="Users").click()
    expect(overview.get_by_role("table", name="Users").get_by_role("link").first).to_have_text(
        max(spent, key=spent.get)
    )


def test_export_yesterdays_errors(overview, project):
    overview.get_by_role("link", name="Yesterday's errors").click()
    overview.get_by_role("button", name="Export", exact=True).click()
    with overview.expect_download() as download:
        overview.get_by_role("menuitem", name="Traces as CSV").click()

    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    errors = [
        run for run in all_runs(project) if run["status"] == "error" and run["started_at"].startswith(str(yesterday))
    ]
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        assert sorted(row["id"] for row in csv.DictReader(file)) == sorted(run["id"] for run in errors) != []


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_pages_fit_and_have_no_serious_axe_violations(open_page, project, home, theme, width):
    page = open_page(project.owner_email, color_scheme=theme, viewport={"width": width, "height": 800})
    page.goto(f"{home}/settings")
    page.evaluate(AXE.read_text())
    dearest = get(project, "traces", sort="-cost_usd", limit=1)["results"][0]
    places = ["", "traces", f"traces/{dearest['id']}", "threads?status=waiting", f"threads/{dearest['thread_id']}"]
    faults = []
    for place in [*places, "users", "prices", "ingest", "graph", "findings", "forecast", "budgets", "alerts"]:
        left = page.locator("h1").element_handle()
        page.evaluate("address => history.pushState(null, '', address)", f"{home}/{place}")
        left.wait_for_element_state("hidden")
        expect(page.locator("h1")).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        for violation in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults.append((place, violation["id"], violation["nodes"][0]["html"]))
        if page.locator("main").evaluate("main => main.scrollWidth > main.clientWidth"):
            faults.append((place, "wider than the window"))
    assert faults == []
