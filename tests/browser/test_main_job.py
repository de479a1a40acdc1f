"""The whole path once: a real LangGraph run is watched live, trips a budget and is exported, in one tenant only."""

import csv
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from langchain_core.tools import tool
from playwright.sync_api import expect

import wakeline
from examples.agents.tool_loop import tool_loop
from examples.scripted import Reply, ScriptedModel
from tests.support import wait_for

QUESTION = "Where is order 7?"


@pytest.fixture
def slow_run(server, project):
    """Starts a run whose tool takes until the returned function is called."""
    may_finish = threading.Event()

    @tool
    def find_order(number: int) -> str:
        """Look an order up."""
        may_finish.wait(120)
        return "In Porto"

    script = [
        Reply(calls=[("find_order", {"number": 7})], input_tokens=1200, output_tokens=50),
        Reply("It is in Porto.", input_tokens=1300, output_tokens=150),
    ]
    graph = tool_loop(ScriptedModel(model="house-model", script=script), [find_order]).compile(name="tracker")
    project.api.post("prices", json={"pattern": "house-model", "input": "20", "output": "80"}).raise_for_status()
    wakeline.init(server.url, project.key)
    with ThreadPoolExecutor() as pool:

        def start():
            running = pool.submit(graph.invoke, {"messages": [("user", QUESTION)]})
            return lambda: (may_finish.set(), running.result())

        yield start
        may_finish.set()
    wakeline.shutdown()


def test_a_run_is_seen_live_priced_mailed_and_exported(open_page, project, home, make_project, server, slow_run):
    budget = {"name": "Daily", "limit_usd": "0.05", "period": "day", "timezone": "UTC", "thresholds": [100]}
    project.api.post("budgets", json=budget).raise_for_status()
    other = make_project()
    outsider = open_page(other.owner_email)
    frames = []
    outsider.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    outsider.goto(f"/p/{other.org}/{other.slug}/traces")
    expect(outsider.locator("[data-feed=live]")).to_be_visible()

    page = open_page()
    page.goto(f"{home}/traces")
    page.get_by_label("Email").fill(project.owner_email)
    page.get_by_label("Password").fill(project.password)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("Waiting for the first trace")).to_be_visible()

    finish = slow_run()
    page.get_by_role("link", name=QUESTION).click()
    node = page.get_by_role("treeitem").filter(has_text="tools")
    expect(node).to_contain_text("running")
    finish()
    expect(node).not_to_contain_text("running")
    expect(page.locator(".trace-summary")).to_contain_text("Tokens2,700Cost$0.066")

    [mail] = wait_for(lambda: server.mail.to(project.owner_email))
    assert "Daily" in mail["Subject"]

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Traces as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["input_tokens"], row["output_tokens"], Decimal(row["cost_usd"])) == ("2500", "200", Decimal("0.066"))

    expect(outsider.get_by_text("Waiting for the first trace")).to_be_visible()
    assert frames
    assert not [frame for frame in frames if row["id"] in frame]
    assert outsider.request.get(download.value.url).status == 404
    assert server.mail.to(other.owner_email) == []
    for address in (home, f"/p/{other.org}/{other.slug}"):
        outsider.goto(f"{address}/traces/{row['id']}")
        expect(outsider.locator(".empty")).to_be_visible()
        expect(outsider.get_by_text(QUESTION)).to_be_hidden()
