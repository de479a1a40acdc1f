"""A real Chromium on the built web app. Any console error, uncaught exception or refused resource fails the test."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scripts import build_frontend

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WAIT_MS = 30_000
# Chromium logs every refusal by the API, but pages expect those and show them.
API_REFUSAL = re.compile(r"Failed to load resource: .* status of 4\d\d .*/api/")

expect.set_options(timeout=WAIT_MS)


def pytest_collection_finish(session):
    """Builds the app if its source has changed. The server lists the built files once, so this comes before it."""
    if any("browser" in item.fixturenames for item in session.items):
        build_frontend.build()


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright runs, its event loop makes `asyncio.run` fail in other tests.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def console_errors():
    """A test that provokes an error on purpose checks this list and clears it."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def open_page(browser, server, console_errors):
    """Opens a browser of its own, logged in as `email` if given. Options are those of Playwright's `new_context`."""
    from tests.support.tenants import session_cookies  # needs Django, which is set up after this file is read

    contexts = []

    def note(message):
        line = f"{message.text} {message.location['url']}"
        if message.type == "error" and not API_REFUSAL.match(line):
            console_errors.append(line)

    def open_page(email=None, **options):
        defaults = {"base_url": server.url, "viewport": {"width": 1280, "height": 800}, "timezone_id": "UTC"}
        # With no graphics card, an endless animation keeps a core busy.
        context = browser.new_context(**defaults | {"reduced_motion": "reduce"} | options)
        contexts.append(context)
        context.set_default_timeout(WAIT_MS)
        context.on("console", note)
        context.on("weberror", lambda event: console_errors.append(str(event.error)))
        if email:
            cookies = session_cookies(email).items()
            context.add_cookies([{"name": name, "value": value, "url": server.url} for name, value in cookies])
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(open_page, project):
    """A blank page, logged in as the owner of `project`."""
    return open_page(project.owner_email)


@pytest.fixture
def home(project):
    """The address of `project`'s overview. Its other pages are below it."""
    return f"/p/{project.org}/{project.slug}"
