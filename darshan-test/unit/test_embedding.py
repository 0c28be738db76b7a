"""Checks that a program can link supervision, collection, export and analysis without cli/."""

import json
import shutil
from pathlib import Path

from harness import PRELOAD_LIBRARY, run_command
from jobs import list_state_files, make_serial_command
from product import compile_sanitized

ALLOCATORS = ["malloc", "calloc", "realloc", "reallocarray", "strdup"]
BYTE_COUNT = 12345


def install_program(program):
    """Copies `program` into a new prefix, so that the supervisor finds the runtime library relative to it."""
    Path("prefix/bin").mkdir(parents=True)
    Path("prefix/lib").symlink_to(PRELOAD_LIBRARY.parent)
    return Path(shutil.copy(program, "prefix/bin")).resolve()


def test_two_jobs_and_failing_calls_in_one_process(state_directory):
    wrap_flags = [f"-Wl,--wrap={name}" for name in ALLOCATORS]
    program = install_program(compile_sanitized("unit/embed-tools.c", *wrap_flags, library="tools"))
    result = run_command(program, state_directory, *make_serial_command("writes", BYTE_COUNT))
    assert result.stderr == ""
    assert list_state_files(state_directory) == []

    lines = result.stdout.splitlines()
    expected_lines = []
    for name in "first", "second":
        write_error = (
            f"error: cannot write {Path.cwd()}/{name}/job.darshan: No such file or directory; "
            "the state files are kept for `darshan recover --into DIR`"
        )
        missing_root_error = "error: missing-root: No such file or directory"
        expected_lines += [missing_root_error, write_error, write_error, f"bytes written: {BYTE_COUNT}"]
        rows = [json.loads(line) for line in Path(f"{name}.jsonl").read_text().splitlines()]
        assert [(Path(row["name"]).name, row["POSIX_BYTES_WRITTEN"]) for row in rows] == [("out", BYTE_COUNT)]
        assert [path.name for path in Path(name).iterdir()] == ["job.darshan"]
    assert [line for line in lines if not line.startswith("allocation: ")] == expected_lines

    allocation_errors = [line for line in lines if line.startswith("allocation: ")]
    assert any("out of memory for a list of" in line for line in allocation_errors)
    assert any("job.darshan: Cannot allocate memory" in line for line in allocation_errors)
