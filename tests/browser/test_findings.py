"""Findings of real LangGraph runs, as a person meets them."""

import random
import re
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from ingest.tasks import close_quiet_runs
from tenants.db import tenant
from tests.findings import faults
from tests.findings.agents import cycle, work
from tests.findings.tracing import traced
from tests.support import wait_for
from tests.support.spans import get
from tests.support.tenants import add_member
from traces.models import Trace

DYING_AGENT = """
import os, sys, wakeline
from langgraph.graph import START, MessagesState, StateGraph
wakeline.init(*sys.argv[1:])
graph = StateGraph(MessagesState).add_node("export", lambda state: wakeline.flush(60) and os._exit(1))
graph.add_edge(START, "export").compile(name="exporter").invoke({"messages": []})
"""


def card(page, agent):
    return page.get_by_role("listitem").filter(has=page.get_by_role("heading", name=re.compile(f"^{agent}\\b")))


def test_every_fault_appears_live_and_leads_to_its_span(page, home, project, server):
    page.goto(f"{home}/findings")
    expect(page.get_by_text("No open findings")).to_be_visible()
    rng, released = random.Random(2), threading.Event()
    with subprocess.Popen([sys.executable, "-c", DYING_AGENT, server.url, project.key]), traced(project):
        faults.run_usual(rng, 21)
        hanging = cycle("slow_node", 1, plan=lambda round: str(released.wait(90)))
        runner = threading.Thread(target=work, args=(hanging,))
        runner.start()
        try:
            for plant in faults.FAULTS:
                plant(rng)
            for plant, (_, _, words) in faults.FAULTS.items():
                expect(card(page, plant.__name__).get_by_text(words).first).to_be_visible()
            expect(card(page, "slow_node").filter(has_text="Stuck")).to_contain_text("still sends heartbeats")
            expect(page.get_by_role("list", name="Findings").get_by_role("listitem").first).to_contain_text("running")
        finally:
            released.set()
            runner.join()

    wait_for(lambda: get(project, "traces", agent="exporter")["results"])
    project.drain()
    with tenant(project.id):  # spares the test half a minute of silence
        silent = Trace.objects.filter(project_id=project.id, agent="exporter")
        silent.update(heard_at=datetime.now(UTC) - timedelta(minutes=1))
    close_quiet_runs()
    expect(card(page, "exporter")).to_contain_text("The heartbeats stopped during node export")

    [finding] = get(project, "findings", agent="dear_run", kind="cost_outlier")["results"]
    card(page, "dear_run").get_by_role("link", name="times the median").click()
    expect(page).to_have_url(re.compile(f"/traces/{finding['trace_id']}\\?span={finding['span_id']}"))
    expect(page.get_by_role("list", name="Findings")).to_contain_text("spent since it began")
    page.get_by_role("button", name="Why this cost?").click()
    expect(page.get_by_role("dialog")).to_contain_text("times the median")
    expect(page.get_by_role("table", name="Cost by node").get_by_role("row").nth(1)).to_contain_text("writereplies of")


def test_a_group_is_resolved_comes_back_and_is_muted(page, open_page, home, project):
    with traced(project) as settle:
        faults.failing_tool(None)
        settle()
        page.goto(home)
        expect(page.get_by_role("link", name="The warehouse is closed")).to_be_visible()
        page.get_by_role("link", name="All findings").click()
        page.get_by_role("button", name="Resolve", exact=True).click()
        expect(page.get_by_text("No open findings")).to_be_visible()
        faults.failing_tool(None)
        expect(page.get_by_text("Came back")).to_be_visible()
    page.get_by_role("button", name="2 times").click()
    expect(page.get_by_role("table", name="Occurrences").get_by_role("link")).to_have_count(2)

    viewer = open_page(add_member(project.org, "viewer"))
    viewer.goto(f"{home}/findings")
    expect(card(viewer, "failing_tool")).to_be_visible()
    expect(viewer.get_by_role("button", name="Mute", exact=True)).to_have_count(0)

    page.get_by_role("button", name="Mute", exact=True).click()
    expect(viewer.get_by_text("No open findings")).to_be_visible()
    page.get_by_role("button", name="Muted").click()
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
