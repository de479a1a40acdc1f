"""One trace, and what it may hold."""

import json

from playwright.sync_api import expect

from tests.support.spans import Run, get, post, send

PIXEL = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def chat(*turns):
    return {"messages": [{"type": role, "content": content} for role, content in turns]}


def test_every_one_of_5000_spans_can_be_reached(page, project, home):
    run = Run(seconds=5000)
    for number in range(1, 5000):
        run.span(f"item {number}", run.root, number, number + 1, input={"note": "needle" if number == 3210 else ""})
    send(project, run)

    page.goto(f"{home}/traces/{run.id}")
    spans, shown = page.get_by_role("treeitem"), page.get_by_role("region", name="Span").get_by_role("heading", level=3)
    expect(page.locator(".trace-summary")).to_contain_text("Spans5,000")
    expect(spans.first).to_be_visible()
    assert spans.count() < 100

    page.keyboard.press("End")
    expect(shown).to_have_text("item 4999")
    expect(spans.filter(has_text="item 4999")).to_be_in_viewport()

    page.get_by_label("Search this trace").fill("needle")
    expect(spans).to_have_count(2)
    spans.filter(has_text="item 3210").click()
    page.reload()
    expect(shown).to_have_text("item 3210")


def test_content_is_shown_exactly_and_never_runs(page, project, home, server):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    reply = f"**Bold** {markup} ![leak]({server.url}/leak.png) [link](javascript:alert(3))"
    picture = [{"type": "text", "text": "Café 退款"}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    run = Run(name=markup, input=json.dumps({"city": "Zürich 東京"}))
    call = run.call(input=chat(("human", "Long ago"), ("ai", "Indeed"), ("human", picture)), output=chat(("ai", reply)))
    run.span("ledger", run.root, 3, 4, kind="tool", output={"id": 12345678901234567890123, "next": 2**53 + 1})
    run.span("broken", run.root, 5, 6, status="error", message="KeyError: 'x'", error='File "app.py", line 7')
    send(project, run)
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    opened = page.goto(f"{home}/traces/{run.id}?span={call['span_id']}")
    panel = page.get_by_role("region", name="Span")
    assert "default-src 'none'; script-src 'self';" in opened.headers["content-security-policy"]
    expect(panel.locator(".markdown strong")).to_have_text("Bold")
    expect(panel).to_contain_text(markup)
    expect(panel).to_contain_text("Café 退款")
    expect(panel.locator("img")).to_have_attribute("src", PIXEL)
    expect(panel.locator("a[href]")).to_have_count(0)
    assert not [url for url in requested if "leak" in url or url.endswith("/x")]

    expect(panel).not_to_contain_text("Long ago")
    panel.get_by_role("button", name="2 earlier messages").click()
    expect(panel).to_contain_text("Long ago")

    page.get_by_role("tree").press("ArrowDown")
    expect(panel).to_contain_text("id: 12345678901234567890123")
    expect(panel).to_contain_text("next: 9007199254740993")
    page.keyboard.press("ArrowDown")
    expect(panel).to_contain_text('File "app.py", line 7')
    page.keyboard.press("Home")
    expect(panel).to_contain_text("Zürich 東京")


def test_plumbing_is_folded_and_a_run_takes_scores_and_notes(page, project, home):
    run = Run()
    run.call(run.span("RunnableSequence", run.node("plan")))
    send(project, run)

    page.goto(f"{home}/traces/{run.id}")
    expect(page.locator(".span-name")).to_have_text(["agent", "plan", "gpt-4.1"])
    page.get_by_label("Plumbing (1)").click()
    expect(page.locator(".span-name")).to_have_text(["agent", "plan", "RunnableSequence", "gpt-4.1"])

    page.get_by_role("tab", name="Scores and notes").click()
    page.get_by_role("button", name="Bad").click()
    expect(page.get_by_role("tab", name="Scores and notes (1)")).to_be_visible()
    page.get_by_label("Note", exact=True).fill("It planned twice.")
    page.get_by_role("button", name="Add").click()
    expect(page.locator(".score").last).to_contain_text("It planned twice.")
    stored = [(score["name"], score["value"]) for score in get(project, f"traces/{run.id}")["scores"]]
    assert stored == [("good", False), ("note", None)]


def test_a_thread_joins_an_interrupt_to_its_resume(page, project, home):
    thread = "desk/7 ?#%20$é"
    asked = Run(thread_id=thread, input=chat(("human", "Refund me")), status="interrupted", message="Approve $40?")
    send(project, asked)

    page.goto(f"{home}/threads?status=waiting")
    page.get_by_role("link", name="Refund me").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(thread)
    page.reload()
    expect(page.locator(".turn")).to_contain_text("Waiting for a person")

    reply = "Done. " * 200 + "Bye."
    later = asked.start.replace(minute=5, second=10)
    send(project, Run(start=later, thread_id=thread, resumed=True, input={"resume": "yes"}, output=chat(("ai", reply))))
    expect(page.locator(".turn")).to_contain_text(["Approve $40?", "Resumed after 5m 0s"])
    expect(page.locator(".turn").last.locator(".markdown")).to_have_text(["yes", reply])


def test_a_running_trace_keeps_its_newest_step_in_view(page, project, home):
    run = Run(seconds=None)
    for number in range(60):
        run.node(f"step {number}", number, number + 1)
    send(project, run)
    page.goto(f"{home}/traces/{run.id}")
    expect(page.get_by_role("treeitem").filter(has_text="step 59")).to_be_in_viewport()

    post(project, [run.node("newest", 60, None)])
    expect(page.get_by_role("treeitem").filter(has_text="newest")).to_be_in_viewport()
