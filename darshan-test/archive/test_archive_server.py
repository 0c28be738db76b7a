"""darshan archive serve, over HTTP and in Chromium."""

import http.client
import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from archives import (
    FIRST_DAY_START,
    generate_site_logs,
    query_ranking,
    query_values,
    run_archive,
    run_indexer,
    start_server,
    write_job_log,
)
from harness import TIMEOUT_SECONDS
from requirements import skip_unless

INJECTED_MARKUP = "<img/src=x/onerror=alert(1)>"
TCP_LISTEN = "0A"  # the state of a socket in /proc/net/tcp


def send_request(url, path, method="GET"):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=TIMEOUT_SECONDS)
    connection.request(method, path)
    response = connection.getresponse()
    assert response.getheader("Referrer-Policy") == "no-referrer"
    assert response.getheader("Set-Cookie") is None
    return response.status, response.read().decode()


def test_server_listens_on_loopback_and_requires_the_token():
    write_job_log("a.darshan", b"secret")
    run_indexer()
    with start_server() as url, start_server() as other_url:
        port, token = urlsplit(url).port, urlsplit(url).query
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        assert [
            local
            for _, local, _, state, *_ in sockets
            if local.endswith(f":{port:04X}") and state == TCP_LISTEN
        ] == [f"0100007F:{port:04X}"]
        for path in ("/?", "/top?", "/job?id=1&", "/nothing?"):
            for invalid_query in ("", "token", "token=", token[:-1], token + "0", urlsplit(other_url).query):
                status, text = send_request(url, path + invalid_query)
                assert status == 403
                assert "secret" not in text
        assert json.loads(send_request(url, f"/top?{token}")[1]) == query_ranking()
        assert "secret" in send_request(url, f"/job?id=1&{token}")[1]
        assert send_request(url, f"/top?{token}", "POST")[0] == 405
        for path, status in {
            "/job?id=2": 404,
            "/job?x": 404,
            "/x?y": 404,
            "/top?since=x": 400,
            "/top?by=x": 400,
        }.items():
            assert send_request(url, f"{path}&{token}")[0] == status
        assert "in use" in run_archive("serve", "--db", "index.db", "--port", port, status=1).stderr


def test_server_survives_a_file_size_limit():
    size_limit = 32768  # the size of SQLite's -shm file
    for index in range(200):
        write_job_log(f"{index}.darshan")
    run_indexer()
    with start_server(wrapper=["prlimit", f"--fsize={size_limit}"]) as url:
        token = urlsplit(url).query
        status, text = send_request(url, f"/top?limit=200&{token}")
        assert status == 500
        assert "File too large" in text
        status, text = send_request(url, f"/job?id=1&{token}")
        assert status == 200
        assert len(text) > size_limit
        assert text.endswith("</html>\n")


def test_log_replaced_by_a_symlink_or_fifo_is_not_opened():
    log = write_job_log("day/a.darshan")
    run_indexer()
    with start_server() as url:
        path = f"/job?id=1&{urlsplit(url).query}"
        os.rename("logs/day", "elsewhere")
        os.symlink("../elsewhere", "logs/day")
        assert send_request(url, path)[0] == 410
        os.remove("logs/day")
        os.mkdir("logs/day")
        os.symlink("../../elsewhere/a.darshan", log)
        assert "a symbolic link" in send_request(url, path)[1]
        os.remove(log)
        os.mkfifo(log)
        assert "a FIFO" in send_request(url, path)[1]


@pytest.fixture
def page():
    """The archive's page in Chromium. The test fails on a script error or a dialog."""
    skip_unless("chromium", "python:playwright")
    from playwright.sync_api import sync_playwright

    errors = []
    generate_site_logs("logs", 1500, 50)
    write_job_log(
        "markup.darshan",
        INJECTED_MARKUP.replace("/", "\t").encode(),
        FIRST_DAY_START,
        9000,
        f"/{INJECTED_MARKUP}",
        io_seconds=8000,
    )
    run_indexer()
    with start_server() as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            timezone_id="UTC"
        )
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.goto(url)
        yield page
    assert errors == []


def test_page_filters_jobs_and_links_to_their_reports(page):
    from playwright.sync_api import expect

    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    job_count, first_row = page.locator(".metric").first, page.locator("tbody tr").first

    def expect_job_count(condition):
        (count,) = query_values(f"SELECT count(*) FROM jobs WHERE {condition}")
        expect(job_count).to_have_text(f"{count:,}")

    expect_job_count("1")
    expect(first_row).to_contain_text("<img")
    page.get_by_role("button", name="Files", exact=True).first.click()
    expect(first_row).to_contain_text(INJECTED_MARKUP)
    assert page.locator("img").count() == 0
    for name in ("Accounts", "Programs", "File systems", "Slow runs", "Users", "Bytes"):
        page.locator(".button-group").get_by_role("button", name=name, exact=True).click()
        expect(page.locator("[aria-busy=true], .warning")).to_have_count(0)
    user = query_ranking("users", "--by", "bytes")[0]["user"]
    first_row.get_by_role("link", name=user).click()
    expect_job_count(f"user = '{user}'")
    page.go_back()
    expect_job_count("1")

    page.locator("svg .hover").nth(1).click()
    expect_job_count(f"(start_time - {FIRST_DAY_START}) / 21600 = 1")
    page.locator(".active-filters a").click()
    page.get_by_label("Start date").fill("2026-01-30")
    page.get_by_role("button", name="Search").click()
    expect_job_count(f"start_time >= {FIRST_DAY_START + 29 * 86400}")
    page.get_by_label("Search").fill("1001497")
    page.keyboard.press("Enter")
    expect_job_count("jobid = 1001497")

    page.get_by_role("link", name="1001497").click()
    page.locator("#processes tr[aria-expanded]").first.click()
    expect(page.locator("#processes .detail")).to_contain_text("Peak RSS")
