import re
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from playwright.sync_api import expect

import wakeline
from tests.graph.agents import chain, fan_out, researcher, traced
from tests.support import wait_for
from tests.support.spans import get


@pytest.fixture(scope="module")
def project(server, make_project):
    project = make_project()
    with traced(server, project) as run:
        watched = wakeline.watch(researcher())
        project.loops = [run(watched, rounds=2) for _ in range(3)]
        run(watched, rounds=1, fail=True)
        project.diamond = run(chain("a", "bc", "d").compile(name="diamond"))
        project.fan = run(fan_out())
        assert wakeline.flush()
        project.drain()
        run(wakeline.watch(researcher(review=True)), rounds=0)
    project.old_version = get(project, "graph/agents")["results"][0]["versions"][1]["version"]
    return project


def node(page, name):
    return page.locator(f'[data-node="{name}"]')


def taken(page):
    return {edge.get_attribute("data-edge") for edge in page.locator("[data-edge]:not([data-unused])").all()}


def test_one_run_steps_through_its_state(page, project, home):
    drawings = []
    for trace_id in project.loops:
        page.goto(f"{home}/traces/{trace_id}?view=graph")
        expect(node(page, "plan")).to_contain_text("×3")
        drawings.append([line.get_attribute("d") for line in page.locator(".graph-edges .line").all()])
    assert drawings[0] == drawings[1] == drawings[2] != []
    expect(node(page, "escalate")).to_have_attribute("data-unused", "true")

    page.get_by_role("slider", name="Step").fill("2")
    state = page.get_by_role("region", name="State at this step")
    expect(state).to_contain_text(re.compile("search.*Came fromplanNextplan.*roundschanged−2\\+1"))
    expect(node(page, "plan")).to_contain_text("×1")
    state.get_by_role("button", name="Before").click()
    expect(state).to_contain_text("planned")

    page.get_by_role("button", name="Collapse write").click()
    expect(node(page, "write/draft")).to_have_count(0)
    page.get_by_role("button", name="Expand write").click()
    node(page, "write/draft").click()
    expect(page.get_by_text("Step 7 of 8")).to_be_visible()


def test_parallel_branches_and_send(page, project, home):
    page.goto(f"{home}/traces/{project.diamond}?view=graph")
    expect(node(page, "d")).to_be_visible()
    assert taken(page) == {"start → a", "a → b", "a → c", "b → d", "c → d", "d → end"}
    assert node(page, "b").bounding_box()["y"] == node(page, "c").bounding_box()["y"]
    page.goto(f"{home}/traces/{project.fan}?view=graph")
    expect(page.locator(".graph-badge")).to_have_text(["×1", "×2", "×2"])


def test_the_current_node_pulses_while_it_runs(server, make_project, open_page):
    project, go_on, run_id = make_project(), threading.Event(), uuid4()
    page = open_page(project.owner_email, reduced_motion="no-preference")
    with traced(server, project), ThreadPoolExecutor() as pool:
        graph = wakeline.watch(researcher(pause=lambda: go_on.wait(60)))
        pool.submit(graph.invoke, {"rounds": 1}, {"run_id": run_id})
        try:
            wait_for(lambda: get(project, "traces")["results"])
            page.goto(f"/p/{project.org}/{project.slug}/traces/{run_id.hex}?view=graph")
            expect(node(page, "search")).to_have_css("animation-name", "graph-pulse")
            place = node(page, "write/polish").get_attribute("style").partition("--heat")[0]
        finally:
            go_on.set()
    expect(node(page, "write/polish")).to_contain_text("×1")
    expect(page.locator("[data-running]")).to_have_count(0)
    assert node(page, "write/polish").get_attribute("style").startswith(place)


def test_a_node_an_edge_and_a_path_list_their_runs(page, project, home):
    page.goto(f"{home}/graph?version={project.old_version}")
    expect(node(page, "plan")).to_contain_text("$0.028")
    expect(node(page, "escalate")).to_contain_text("never ran")
    page.get_by_role("button", name="Errors", exact=True).click()
    expect(node(page, "search")).to_contain_text("14.3% failed")
    expect(page.get_by_role("figure", name="Steps per run")).to_be_visible()

    runs = page.get_by_role("region", name="Runs").locator("a.graph-row")
    for target, count in [
        (node(page, "search"), 4),
        (page.get_by_role("button", name="plan → write: 30%"), 3),
        (page.get_by_role("button", name="plan › search ×2 › plan › write"), 3),
        (page.get_by_role("table", name="How runs end").get_by_role("button", name="search"), 1),
    ]:
        target.click()
        expect(runs).to_have_count(count)
        page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="Mermaid").click()
    expect(page.get_by_role("dialog")).to_contain_text('["write ×3"]')


def test_versions_are_compared_and_a_label_is_set(page, project, home):
    page.goto(f"{home}/graph")
    page.get_by_role("button", name="Status labels").click()
    form = page.get_by_role("form", name="search")
    form.get_by_label("Label").fill("Running a query")
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_role("button", name="Reset")).to_be_enabled()
    assert get(project, "graph/labels", agent="researcher")["results"][0]["name"] == "Running a query"
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Compare").click()
    expect(node(page, "review")).to_contain_text("added")
    expect(node(page, "escalate")).to_contain_text("removed")
    expect(page.get_by_role("row", name="plan → write")).to_contain_text("30% → 100%")
    page.goto(f"{home}/graph?range=1h&compare=previous")
    expect(page.get_by_text("0 runs before, 5 runs after")).to_be_visible()
