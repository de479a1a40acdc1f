from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tenants.models import ApiKey
from tests.support.spans import Run, post, send


def headline(page, label):
    return page.locator(".stat").filter(has=page.get_by_text(label, exact=True))


def test_an_empty_project_shows_a_key_and_turns_into_its_first_trace(page, project, home):
    ApiKey.objects.filter(project_id=project.id).delete()
    page.goto(home)
    expect(page.get_by_text("Copy it now")).to_be_visible()
    secret = page.locator("pre").first.inner_text()
    page.get_by_role("tab", name="LangSmith").click()
    expect(page.get_by_role("tabpanel")).to_contain_text(f"LANGSMITH_API_KEY={secret}")

    run = Run(start=datetime.now(UTC), seconds=None)
    project.http.headers["Authorization"] = f"Bearer {secret}"
    post(project, run.events)
    page.wait_for_url(f"**/traces/{run.id}")
    expect(page.get_by_role("treeitem")).to_contain_text("running")

    assert post(project, [{"type": "end"}])["rejected"]
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("ingest")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row").filter(has_text="Span rejected")).to_contain_text("trace_id")


def test_a_day_chart_from_los_angeles_shares_its_zone_with_the_table(open_page, project, home):
    evening = datetime(2026, 8, 4, 3, tzinfo=UTC)  # still the 3rd there
    send(project, Run(start=evening), Run(start=evening + timedelta(hours=6)), Run(start=evening - timedelta(days=8)))
    page = open_page(project.owner_email, timezone_id="America/Los_Angeles")

    page.goto(f"{home}?from=2026-08-01T07:00Z&to=2026-08-11T07:00Z")
    expect(page.get_by_role("button", name="Aug 1, 00:00 – Aug 11, 00:00 America/Los_Angeles")).to_be_visible()
    expect(headline(page, "Runs")).to_have_text("Runs2100%")
    chart = page.get_by_role("figure", name="Runs")
    plot = chart.locator(".u-over")

    def day(number):
        return {"x": plot.bounding_box()["width"] * (number - 0.5) / 10, "y": 50}

    plot.hover(position=day(6))
    expect(chart.locator(".chart-tip")).to_contain_text("Thu, Aug 6no errorno data")
    plot.hover(position=day(3))
    expect(chart.locator(".chart-tip")).to_contain_text("Mon, Aug 3no error1")
    plot.click(position=day(3))
    expect(page.get_by_role("table", name="Traces").locator("time")).to_have_text(["Aug 3, 20:00:00"])

    page.go_back()
    plot.drag_to(plot, source_position=day(4), target_position=day(6), steps=4)
    expect(page.get_by_role("button", name="Aug 4, 00:00 – Aug 7, 00:00")).to_be_visible()
    expect(headline(page, "Runs").locator(".stat-value")).to_have_text("1")


def test_an_unpriced_model_is_one_click_from_a_price(page, project, home):
    run = Run()
    run.call(model="house-llama", tokens=(1_000_000, 500_000))
    send(project, run)
    page.goto(home)
    expect(headline(page, "Cost")).to_contain_text("unpriced")

    page.get_by_role("link", name="Prices").click()
    page.get_by_role("button", name="Set a price").click()
    page.get_by_label("Input", exact=True).fill("-1")
    page.get_by_label("Output").fill("4")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Input", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Input", exact=True).fill("0.5")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("table", name="Models with no price")).to_be_hidden()

    page.get_by_role("link", name="Overview").click()
    expect(headline(page, "Cost")).to_contain_text("$2.50")
