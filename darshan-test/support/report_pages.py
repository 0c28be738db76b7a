"""Pytest fixtures that open the HTML report in Chromium. A test module imports both of them."""

import shutil
from pathlib import Path

import pytest
from harness import DARSHAN, TIMEOUT_SECONDS, run_command
from requirements import skip_unless

skip_unless("python:playwright", "chromium")
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)

# File names that would inject markup or script if the page did not escape them.
INJECTION_NAMES = [
    "/</script><script>alert(1)</script>",
    '/"><img src=x onerror=alert(2)>',
    "/<!--<script>",
    "/</pre></noscript><h1>&amp;${alert(3)}`'\\",
    "/__proto__/é 字 🙂",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), timeout=TIMEOUT_SECONDS * 1000
        )


@pytest.fixture
def open_report_page(browser):
    """Yields a function that writes a log's report to page.html and returns it as a Playwright page.

    The test fails if a page raises an error, logs to the console, opens a dialog or requests another URL.
    """
    errors = []

    def open_page(log, *report_options, **page_options):
        run_command(DARSHAN, "report", log, "--html", "page.html", *report_options)
        url = Path("page.html").resolve().as_uri()
        page = browser.new_page(offline=True, **page_options)
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.on("pageerror", errors.append)
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: request.url == url or errors.append(request.url))
        page.goto(url)
        assert errors == []
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert errors == []
