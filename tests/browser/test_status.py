"""A chat page on another origin follows its thread, with the script from docs/threads.md."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

import wakeline
from tests.findings.agents import ask, react, replies, tool
from tests.findings.tracing import traced

MANUAL = Path(__file__).parents[2] / "docs/threads.md"
POLL = """([url, secret]) => fetch(url, {headers: {Authorization: `Bearer ${secret}`}})
    .then(reply => reply.json()).then(now => now.status, () => "unreadable")"""


@pytest.fixture
def chat_site(tmp_path):
    (tmp_path / "index.html").write_text('<link rel="icon" href="data:,"><p id="status"></p>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_a_chat_page_shows_what_the_agent_is_doing(open_page, chat_site, server, project, console_errors):
    thread, go_on = "客户:7", threading.Event()
    token = project.api.post("thread-tokens", json={"thread_id": thread}).json()["token"]
    script = re.search(r"```js\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    page = open_page()
    page.goto(chat_site)
    script = script.replace("wss://wakeline.example.com", server.url.replace("http", "ws"))
    page.evaluate(f"([threadId, token]) => {{{script}}}", [thread, token])

    agent = react("desk", replies([("sql", {})], "Seven."), [tool("sql", lambda query, page: str(go_on.wait(60)))])
    with traced(project):
        graph = wakeline.watch(agent, labels={"tools": ("Running a query", "🔎")})
        runner = threading.Thread(target=ask, args=(graph, "How many?", thread))
        runner.start()
        try:
            expect(page.locator("#status")).to_have_text("🔎 Running a query")
        finally:
            go_on.set()
            runner.join()
        expect(page.locator("#status")).to_have_text("✅ Done")

    url = f"{server.url}/api/status/{thread}"
    assert page.evaluate(POLL, [url, token]) == "completed"
    assert console_errors == []
    assert page.evaluate(POLL, [url, project.key]) == "unreadable"
    page.context.close()
    console_errors.clear()
