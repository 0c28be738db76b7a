"""Checks the HTML report in Chromium."""

import re
from pathlib import Path

import pytest
from harness import MIB
from report_pages import INJECTION_NAMES, browser, expect, open_report_page  # noqa: F401
from reports import (
    SMALL_WRITE_COUNTERS,
    UPSTREAM_LOG_DIRECTORY,
    compose_log,
    compose_log_with_all_layers,
    make_process_record,
    make_record,
    make_write_record,
)

# ruff: noqa: F811


def get_visible_file_names(page):
    return page.locator("#file-table tr[aria-expanded] .path").all_text_contents()


def test_markup_in_names_is_rendered_as_text(open_report_page):
    entries = [
        make_write_record("POSIX", 0, name, 9 - i, **SMALL_WRITE_COUNTERS)
        for i, name in enumerate(INJECTION_NAMES)
    ]
    entries += [
        make_write_record("POSIX", 0, b"/\xff\n\xe2\x80\xae", 1),
        make_record("PROCESS", 0, INJECTION_NAMES[1], COMMAND=0, HOST=0, ENDING=1),
        ("metadata", 0, "ending", INJECTION_NAMES[0]),
        ("metadata", 0, INJECTION_NAMES[2], INJECTION_NAMES[1]),
        ("mount", 0, "/__proto__", "<b>"),
    ]
    log = compose_log(*entries, command=INJECTION_NAMES[1], path="<b>.darshan")
    page = open_report_page(log, "--against", compose_log())
    assert get_visible_file_names(page) == [*INJECTION_NAMES, "/\\xff\\x0a\\u202e"]
    assert page.locator(".finding li a").all_text_contents() == INJECTION_NAMES
    page.locator("#processes tr[aria-expanded]").click()
    assert [page.locator(tag).count() for tag in ("script", "img", "b", "h1")] == [2, 0, 0, 1]
    without_scripts = open_report_page(log, java_script_enabled=False)
    assert INJECTION_NAMES[3] in without_scripts.locator("pre").text_content()


def test_file_table_can_be_sorted_searched_and_expanded(open_report_page):
    files = [make_write_record("POSIX", 0, f"/d/file{i}", i / 10, (41 - i) * MIB) for i in range(1, 41)]
    page = open_report_page(
        compose_log(*files, make_write_record("POSIX", 0, "/d/file", 3.95, MIB, **SMALL_WRITE_COUNTERS))
    )
    table = page.locator("#file-table")
    assert get_visible_file_names(page)[:2] == ["/d/file40", "/d/file"]
    table.get_by_role("button", name="Written").click()
    assert get_visible_file_names(page)[:2] == ["/d/file1", "/d/file2"]
    table.get_by_role("button", name="Name").click()
    table.get_by_role("button", name="Name").click()
    assert get_visible_file_names(page)[:2] == ["/d/file40", "/d/file39"]
    table.get_by_role("button", name="Show more").click()
    assert len(get_visible_file_names(page)) == 41
    table.get_by_role("searchbox").fill(" FILE17")
    assert get_visible_file_names(page) == ["/d/file17"]
    table.get_by_text("/d/file17").click()
    expect(table.locator(".detail")).to_contain_text("24.0 MiB")
    page.locator(".finding li a").click()
    expect(table.locator(".detail")).to_contain_text("1,000,000")


def test_charts_show_values_on_hover(open_report_page):
    heatmaps = [("HEATMAP", rank, "heatmap:POSIX", (rank + 1) * MIB) for rank in range(2)]
    page = open_report_page(
        compose_log(*heatmaps, make_write_record("POSIX", 0, "/f", 9), ranks=2, seconds=20)
    )
    tooltip, cells = page.locator("#tooltip"), page.locator(".heatmap .cells")
    cells.hover(position={"x": 1, "y": cells.bounding_box()["height"] - 3})
    expect(tooltip).to_have_text("rank 1, 0 s to 100 ms\n2.00 MiB read, 2.00 MiB written")
    page.locator("#timeline .hover").first.hover()
    expect(tooltip).to_contain_text("3.00 MiB read")
    page.locator("#operations .hover").nth(4).hover()
    expect(tooltip).to_contain_text("0 reads, 100 writes")
    page.locator("h1").hover()
    expect(tooltip).to_be_hidden()


def test_dark_theme_applies_on_screen_and_print_shows_all_tabs_on_white(open_report_page):
    page = open_report_page(
        compose_log(make_write_record("POSIX", 0, "/f", 9), make_write_record("STDIO", 0, "/g", 9, MIB)),
        color_scheme="dark",
    )
    body, other_tab = page.locator("body"), page.get_by_text("STDIO operations")
    expect(body).to_have_css("background-color", "rgb(17, 21, 28)")
    expect(other_tab).to_be_hidden()
    page.emulate_media(media="print")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(other_tab).to_be_visible()


def test_page_of_a_large_job_is_under_5_mb(open_report_page):
    layers, ranks = ["POSIX", "MPIIO", "STDIO", "DFS", "DAOS"], 100000
    heatmaps = [
        ("HEATMAP", rank, f"heatmap:{layer}", 10**13) for layer in layers for rank in range(0, ranks, 500)
    ]
    files = [make_write_record("POSIX", i * 9, f"/{i}/{'<é' * 40}", 1) for i in range(10000)]
    processes = [make_record("PROCESS", i * 9, "x" * 500, COMMAND=0, ENDING=3) for i in range(10000)]
    page = open_report_page(compose_log(*heatmaps, *files, *processes, ranks=ranks, seconds=20))
    assert Path("page.html").stat().st_size < 5_000_000
    expect(page.locator("#file-table")).to_contain_text("included in all totals")


def test_job_without_mpi_shows_processes_and_signal_names(open_report_page):
    processes = [make_process_record(0, 0, 9), make_process_record(1, 0, 9, ENDING=4, STATUS=9)]
    page = open_report_page(
        compose_log(*processes, make_write_record("POSIX", 1, "/f", 9, **SMALL_WRITE_COUNTERS), ranks=2)
    )
    expect(page.locator("header")).to_contain_text("2 processes")
    expect(page.locator("#processes")).to_contain_text("SIGKILL")
    assert not re.search(r"\branks?\b", page.locator("main").inner_text(), re.IGNORECASE)


def assert_renders_on_narrow_screen(open_report_page, log):
    page = open_report_page(log, viewport={"width": 420, "height": 800})
    page.evaluate("document.querySelector('tr[aria-expanded]')?.click()")
    text = page.locator("main").text_content()
    assert "I/O took" in text, log
    assert re.findall("NaN|undefined|null|Infinity", text) == [], log
    assert page.evaluate("document.documentElement.scrollWidth") == 420, log
    page.close()


def test_generated_logs_render_on_a_narrow_screen(open_report_page):
    assert_renders_on_narrow_screen(open_report_page, compose_log_with_all_layers())
    assert_renders_on_narrow_screen(open_report_page, compose_log())
    assert_renders_on_narrow_screen(
        open_report_page, compose_log(make_record("H5F", 0, "/f", OPENS=1), seconds=0)
    )
    assert_renders_on_narrow_screen(
        open_report_page, compose_log(("HEATMAP", 3, "heatmap:POSIX", MIB), ranks=512)
    )


@pytest.mark.requires("upstream_logs")
def test_upstream_logs_render_on_a_narrow_screen(open_report_page):
    near_duplicates = ("mpi-io-test-", "snyder_python3", "hdf5_diagonal_write_h")
    for log in sorted(UPSTREAM_LOG_DIRECTORY.glob("*.darshan")):
        if not log.name.startswith(near_duplicates):
            assert_renders_on_narrow_screen(open_report_page, log)
