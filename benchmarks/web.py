"""How long Chromium takes to open the app and a trace of 10,000 spans, and how smoothly that scrolls."""

import json
import shutil
import statistics
import time
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright

from benchmarks.stack import Project, running
from tests.browser.conftest import OFFLINE
from tests.support.spans import Run

SPANS = 10_000
ROUNDS = 5
EMAIL, PASSWORD = "reader@example.com", "a-long-throwaway-phrase"

SCROLL = """async list => {
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 300; ) {
        list.scrollBy(0, 120);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def send_large_run(project: Project) -> str:
    run = Run(seconds=SPANS)
    for second in range((SPANS - 1) // 3):
        node = run.node("plan" if second % 2 else "act", second, second + 1)
        run.call(node, second, second + 1)
        run.span("search", node, second, second + 1, kind="tool", input={"page": second})
    project.send("/v1/events", json.dumps({"events": run.events}).encode(), {"content-type": "application/json"})
    project.drain()
    return str(run.id)


def opening_ms(page: Page, address: str, selector: str = "[role=treeitem]") -> float:
    """From typing the address until the data is on screen."""
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.evaluate(
        "async wanted => { while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame) }", selector
    )
    return (time.perf_counter() - started) * 1000


def first_visits(page: Page, url: str) -> Iterator[float]:
    browser = page.context.new_cdp_session(page)
    for _ in range(ROUNDS):
        browser.send("Network.clearBrowserCache")
        yield opening_ms(page, f"{url}/p/bench/web", "canvas")


def main() -> None:
    with running() as stack, sync_playwright() as playwright:
        [project] = stack.projects("bench/web")
        stack.server.run(
            "user", "create", EMAIL, "--org", "bench", "--role", "owner", "--password-stdin", input=PASSWORD
        )
        address = f"{stack.server.url}/p/bench/web/traces/{send_large_run(project)}"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(address)
        page.get_by_label("Email").fill(EMAIL)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("tree").wait_for()

        print(f"the overview with an empty cache: {statistics.median(first_visits(page, stack.server.url)):.0f} ms")
        openings = [opening_ms(page, address) for _ in range(ROUNDS)]
        print(f"opening {SPANS:,} spans: median {statistics.median(openings):.0f} ms, slowest {max(openings):.0f} ms")
        frames = page.get_by_role("tree").evaluate(SCROLL)
        p95 = statistics.quantiles(frames, n=20)[-1]
        print(f"a frame while scrolling: median {statistics.median(frames):.1f} ms, p95 {p95:.1f} ms")


if __name__ == "__main__":
    main()
