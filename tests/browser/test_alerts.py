import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

import wakeline
from tests.alerts.looping import Looper
from tests.alerts.support import costing, receiver
from tests.support import wait_for
from tests.support.spans import get, send


def fill(page, submit, **fields):
    for name, value in fields.items():
        page.locator(f"[role=dialog] [name={name}]").fill(value)
    page.get_by_role("button", name=submit).click()


def test_a_budget_burns_live_and_its_alert_is_in_the_history(page, home, project):
    page.goto(f"{home}/budgets")
    page.get_by_role("button", name="New budget").click()
    page.get_by_label("Enforce").check()
    fill(page, "Save budget", name="Monthly", limit_usd="lots", thresholds="50%, 100%")
    expect(page.get_by_label("Limit (USD)")).to_have_attribute("aria-invalid", "true")
    fill(page, "Save budget", limit_usd="2")
    expect(page.get_by_text("$0 of $2.00")).to_be_visible()

    send(project, costing(2.5), costing(1, model="house-model"))
    expect(page.get_by_text("$2.50 of $2.00, plus 1 unpriced call")).to_be_visible()
    expect(page.get_by_text("model calls are refused")).to_be_visible()
    expect(page.get_by_role("figure", name="Burn of Monthly")).to_be_visible()
    page.get_by_role("button", name="Edit Monthly").click()
    fill(page, "Save budget", limit_usd="20")
    expect(page.get_by_text("model calls are refused")).to_be_hidden()

    page.goto(f"{home}/alerts")
    page.get_by_text("Budget Monthly reached 100%").click()
    expect(page.get_by_role("list", name=f"Attempts for {project.owner_email}")).to_contain_text("Accepted")


def test_a_webhook_is_added_tested_and_used_by_a_rule(page, home, project):
    with receiver() as hook:
        page.goto(f"{home}/alerts?tab=channels")
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile(f"{project.owner_email}.*delivered"))
        page.get_by_role("button", name="Close").click()

        page.get_by_role("button", name="New channel").click()
        page.get_by_label("Kind").select_option("webhook")
        fill(page, "Add channel", name="Pager", url=hook.url)
        expect(page.get_by_role("dialog")).to_contain_text("whsec_")
        page.get_by_role("button", name="Close").click()
        page.get_by_role("row", name="Pager").get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("dialog")).to_contain_text("delivered")
        page.get_by_role("button", name="Close").click()

        page.get_by_role("tab", name="Rules").click()
        page.get_by_role("button", name="New rule").click()
        page.get_by_label("Alert on").select_option("run_cost")
        page.get_by_label("Pager").check()
        fill(page, "Save rule", name="Dear runs", threshold="0.5")
        expect(page.get_by_role("row", name="Dear runs")).to_contain_text("A run costs $0.50 or more")
        send(project, costing(1))
        wait_for(lambda: len(hook.requests) == 2)


def test_limits_are_set_and_a_run_is_stopped_from_its_page(server, page, home, project):
    page.goto(f"{home}/budgets")
    page.get_by_role("button", name="Set limits").click()
    fill(page, "Save limits", agent="looper", steps="900")
    expect(page.get_by_role("row", name="looper")).to_contain_text("900")

    wakeline.init(server.url, project.key)
    agent = Looper(call_s=0.1)
    try:
        with ThreadPoolExecutor() as pool:
            running = pool.submit(agent.run)
            wait_for(lambda: get(project, "traces")["results"])
            page.goto(f"{home}/traces/{agent.trace_id}")
            page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_text(running.result()).first).to_be_visible()
    finally:
        wakeline.shutdown()
    assert project.owner_email in running.result()
