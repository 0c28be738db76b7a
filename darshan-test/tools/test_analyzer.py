"""darshan analyzer: interface counts, invalid files and directory traversal."""

import os
from pathlib import Path

from logs import (
    describe_all_modules_log,
    make_record,
    run_darshan,
    write_synthetic_log,
)


def test_analyzer_counts_interfaces_and_reports_invalid_files():
    os.makedirs("logs/2024/1")
    write_synthetic_log("logs/a", **describe_all_modules_log())
    write_synthetic_log("logs/2024/1/b", {"POSIX": [make_record("POSIX", 1, -1, F_READ_TIME=4)]})
    output = run_darshan("analyzer", "logs").stdout
    assert (
        "total logs: 2\n      shared file access: 0.500000 [1]\nfile-per-proccess access: 0.500000 [1]\n"
        in output
    )
    assert "0.00-0.20: 1\n0.20-0.40: 1\n0.40-0.60: 0\n" in output
    for copy in range(1100):
        os.link("logs/2024/1/b", f"logs/2024/{copy}.darshan")
    assert "0.00-0.20: 1\n0.20-0.40: 1101\n" in run_darshan("analyzer", "logs").stdout
    Path("logs/notes").write_text("hello")
    assert "logs/notes: " in run_darshan("analyzer", "logs", status=1).stderr


def test_analyzer_follows_symlinks_and_visits_each_directory_once():
    os.makedirs("logs/day")
    write_synthetic_log("logs/day/a", {"POSIX": [make_record("POSIX", 1, 0)]})
    write_synthetic_log("outside", {"POSIX": [make_record("POSIX", 1, 0)]})
    os.symlink("day", "logs/alias")
    os.symlink("..", "logs/day/cycle")
    os.symlink("../outside", "logs/link")
    os.symlink("absent", "logs/dangling")
    result = run_darshan("analyzer", "logs", status=1)
    assert "total logs: 2\n" in result.stdout
    assert result.stderr == "darshan analyzer: logs/dangling cannot be read: dangling symbolic link\n"
