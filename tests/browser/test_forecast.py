import re

from playwright.sync_api import expect

from tests.graph.agents import researcher, traced


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def stat(page, label):
    return page.locator(".stat", has_text=label).locator(".stat-value")


def test_an_agent_that_is_not_built_yet(page, home):
    page.goto(f"{home}/forecast")
    endings = page.get_by_label("How runs end")
    expect(endings).to_contain_text(re.compile(r"answer5\.[67]%"))
    expect(page.get_by_role("figure")).to_have_count(4)

    enter(page, "Visits to search", "3")
    expect(endings).to_contain_text(re.compile(r"answer85\.[78]%"))
    page.get_by_role("button", name="Compare 10 popular models").click()
    expect(page.get_by_role("table", name="Models").locator("tbody tr")).to_have_count(10)
    enter(page, "Model of plan", "unheard-of")
    expect(page.get_by_role("alert")).to_contain_text('no price for "unheard-of"')
    page.get_by_role("button", name="Reset").click()

    text = b"start: a\nnodes:\n  a: {next: {a: 0.5, b: 0.4}}\n  b:\n"
    page.locator("input[type=file]").set_input_files({"name": "graph.yaml", "mimeType": "text/yaml", "buffer": text})
    expect(page.get_by_role("alert")).to_contain_text('out of "a" sum to 0.9')


def test_a_learnt_agent_on_a_custom_price_against_a_budget(server, page, project, home):
    with traced(server, project) as run:
        for rounds in (0, 2):
            run(researcher(), rounds=rounds)
    page.goto(f"{home}/forecast")
    expect(stat(page, "Mean cost of a run")).to_have_text("$0.0084")
    enter(page, "Runs a month", "1000")
    expect(stat(page, "1,000 runs a month")).to_have_text("$8.40")
    enter(page, "Monthly budget, $", "0.01")
    expect(stat(page, "Chance of breaking")).to_have_text("100%")

    page.get_by_role("button", name="Add a model").click()
    dialog = page.get_by_role("dialog")
    for label, text in [("Model", "house"), ("Input", "1"), ("Output", "4")]:
        dialog.get_by_label(label).fill(text)
    dialog.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="house", exact=True).click()
    expect(stat(page, "Monthly saving")).to_have_text("$4.20")
