from datetime import timedelta

from playwright.sync_api import expect

from tests.support.spans import T0, Run, send


def asking(question, **fields):
    return Run(input={"messages": [{"type": "human", "content": question}]}, **fields)


def questions(page):
    return page.get_by_role("table", name="Traces").get_by_role("link")


def test_filter_search_sort_and_drawer_live_in_the_address(page, project, home):
    runs = [asking("我想申请退款谢谢"), asking("Où est le café ?", status="error"), asking("Привет, мир")]
    for run, tokens in zip(runs, (500, 900_000, 2000), strict=True):
        run.call(tokens=(tokens, 0))
    send(project, *runs)

    page.goto(f"{home}/traces")
    expect(page.get_by_role("cell", name="$0.001", exact=True)).to_be_in_viewport(ratio=1)
    box = page.get_by_role("combobox", name="Filter")
    for words, found in [("退款", "我想申请退款谢谢"), ("мир", "Привет, мир")]:
        box.fill(words)
        box.press("Enter")
        expect(questions(page)).to_have_text([found])
    box.fill("cost>lots")
    box.press("Enter")
    expect(page.get_by_text("This filter can't be read")).to_be_visible()

    box.fill("stat")
    page.get_by_role("option", name="status: running").click()
    page.get_by_role("option", name="status:error").click()
    expect(questions(page)).to_have_text(["Où est le café ?"])
    page.get_by_label("Clear the filter").click()

    page.get_by_role("button", name="Cost", exact=True).click()
    expect(questions(page)).to_have_text(["Où est le café ?", "Привет, мир", "我想申请退款谢谢"])
    title = page.get_by_role("region", name="Trace", exact=True).get_by_role("heading", level=2).first
    questions(page).first.click()
    page.get_by_label("Next trace").click()
    page.reload()
    expect(title).to_have_text("Привет, мир")
    expect(questions(page)).to_have_count(3)
    page.keyboard.press("j")
    expect(title).to_have_text("我想申请退款谢谢")
    page.keyboard.press("Escape")
    expect(title).to_be_hidden()


def test_the_list_holds_still_and_pages_through_ties_while_runs_arrive(page, project, home):
    send(project, *(asking(f"tied {number}") for number in range(230)))
    page.goto(f"{home}/traces")
    top = questions(page).first.inner_text()
    questions(page).first.hover()

    send(project, asking("newcomer", start=T0 + timedelta(hours=1)))
    expect(page.get_by_role("button", name="1 new")).to_be_visible()
    expect(questions(page).first).to_have_text(top)

    seen = []
    while len(seen) < 230:
        drawn = questions(page).all_inner_texts()
        assert len(drawn) == len(set(drawn)) < 60
        seen += [question for question in drawn if question not in seen]
        page.locator(".table-scroll").evaluate("list => (list.scrollBy(0, 500), new Promise(requestAnimationFrame))")
    assert sorted(seen) == sorted(f"tied {number}" for number in range(230))

    page.get_by_role("button", name="1 new").click()
    expect(questions(page).first).to_have_text("newcomer")


def test_a_lost_socket_is_shown_and_caught_up_on(page, project, home):
    send(project, asking("before"))
    network = {"up": True, "sockets": []}

    def connect(socket):
        network["sockets"].append(socket)
        if network["up"]:
            socket.connect_to_server()

    page.route_web_socket("**/ws/**", connect)
    page.goto(f"{home}/traces")
    expect(page.locator("[data-feed=live]")).to_be_visible()
    expect(questions(page)).to_have_text(["before"])

    network["up"] = False
    network["sockets"][-1].close()
    expect(page.get_by_text("Live updates are paused")).to_be_visible()
    send(project, asking("meanwhile", start=T0 + timedelta(hours=1)))
    expect(questions(page)).to_have_text(["before"])

    network["up"] = True
    network["sockets"][-1].close()
    expect(questions(page)).to_have_text(["meanwhile", "before"])
    expect(page.get_by_text("Live updates are paused")).to_be_hidden()
