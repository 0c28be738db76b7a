"""Checks the report's I/O phases, and its plot of file offset against time."""

import random
import re
from collections import namedtuple
from pathlib import Path

from report_pages import INJECTION_NAMES, browser, expect, open_report_page  # noqa: F401
from reports import get_json_report
from timelines import record_trace, write_dxt_log
from traced_jobs import make_traced_command

# ruff: noqa: F811

Rect = namedtuple("Rect", "start duration offset length bytes call_count rank")


def decode_rects(plot, direction):
    return [Rect(*plot[direction][i : i + 7]) for i in range(0, len(plot[direction]), 7)]


def make_segments(start, count=100, offset=0):
    """Returns `count` consecutive DXT segments of 1,000 bytes and 10 ms, as (offset, size, start, end)."""
    return [(offset + 1000 * i, 1000, start + i / 100, start + (i + 1) / 100) for i in range(count)]


def write_checkpoint_log(name="/checkpoint"):
    """Rank 0 reads an input file. Rank 1 writes three checkpoints, and reads during the last one."""
    writes = make_segments(3.0) + make_segments(6.0, offset=100000) + make_segments(9.0)
    return write_dxt_log(
        [("/input", 0, [], make_segments(1.0, 50)), (name, 1, writes, make_segments(9.0))], ranks=2
    )


def test_phases_are_split_by_idle_time_and_direction():
    phases = get_json_report(write_checkpoint_log())["trace"]["phases"]
    assert [(phase["start"], phase["seconds"], phase["bytes_read"], phase["writes"]) for phase in phases] == [
        (1, 0.5, 50000, 0),
        (3, 1, 0, 100),
        (6, 1, 0, 100),
        (9, 1, 100000, 100),
    ]


def test_small_trace_has_one_rectangle_per_transfer():
    checkpoint, input_file = get_json_report(write_checkpoint_log())["trace"]["plots"]
    assert (checkpoint["name"], checkpoint["layer"], checkpoint["calls"]) == ("/checkpoint", "POSIX", 400)
    assert decode_rects(input_file, "read") == [
        (1000000 + 10000 * i, 10000, 1000 * i, 1000, 1000, 1, 0) for i in range(50)
    ]


def test_number_of_plots_is_limited_to_64():
    trace = get_json_report(write_dxt_log([(f"/{i}", 0, make_segments(i, 1), []) for i in range(101)]))[
        "trace"
    ]
    assert (len(trace["plots"]), trace["omitted_plots"]) == (64, 37)


def test_merged_rectangles_of_a_large_trace_cover_all_transfers():
    generator = random.Random(2)
    writes = [
        (generator.randrange(1 << 40), generator.randrange(9999), i / 100, i / 100) for i in range(100000)
    ]
    (plot,) = get_json_report(write_dxt_log([("/f", 0, writes, [])]))["trace"]["plots"]
    rects = decode_rects(plot, "write")
    assert 10000 < len(rects) <= 32000
    assert sum(rect.bytes for rect in rects) == sum(size for _, size, _, _ in writes)
    assert sum(rect.call_count for rect in rects) == len(writes)
    for offset, size, start, _ in generator.sample(writes, 20):
        concurrent_rects = [rect for rect in rects if 0 <= round(start * 1e6) - rect.start <= rect.duration]
        assert any(0 <= offset - rect.offset <= rect.length - size for rect in concurrent_rects)


def test_rectangle_of_a_noncontiguous_transfer_includes_the_holes_of_the_view():
    plots = get_json_report(record_trace(*make_traced_command("views", 1, ranks=2)))["trace"]["plots"]
    (plot,) = (plot for plot in plots if plot["layer"] == "MPI-IO")
    assert sorted((rect.offset, rect.length, rect.bytes) for rect in decode_rects(plot, "write")) == [
        (0, 10, 10),
        (10, 10, 10),
        (1000, 20, 16),
        (1020, 20, 16),
    ]


def test_plot_zooms_by_drag_phase_link_and_button(open_report_page):
    page = open_report_page(write_checkpoint_log(INJECTION_NAMES[0]))
    status, canvas = page.locator("#trace-status"), page.locator("canvas.plot")
    expect(status).to_contain_text("400 transfers")
    expect(page.locator("#trace option").first).to_contain_text(INJECTION_NAMES[0])
    canvas.scroll_into_view_if_needed()
    bounds = canvas.bounding_box()
    page.mouse.move(bounds["x"] + bounds["width"] * 0.4, bounds["y"] + 40)
    page.mouse.down()
    page.mouse.move(bounds["x"] + bounds["width"] * 0.7, bounds["y"] + 42)
    page.mouse.up()
    expect(status).to_contain_text("100 transfers")
    canvas.dblclick()
    expect(status).to_contain_text("400 transfers")
    page.locator("#phases a", has_text="4").click()
    expect(status).to_contain_text("200 transfers")
    page.locator("#trace select").select_option(index=1)
    expect(status).to_contain_text("50 transfers")
    for _ in range(8):
        page.get_by_label("Zoom in").click()
    expect(status).to_contain_text(re.compile(r"\b[12] transfer"))
    canvas.hover(position={"x": bounds["width"] / 2 + 100, "y": 100})
    expect(page.locator("#tooltip")).to_contain_text("read of 1000 B, by rank 0\noffset 25,000 to 26,000")


def test_page_of_a_million_transfers_is_under_2_mb(open_report_page):
    page = open_report_page(record_trace(*make_traced_command("small", 1000000), kind="pattern"))
    expect(page.locator("#trace-status")).to_contain_text("1,000,000 transfers")
    assert Path("page.html").stat().st_size < 2000000
