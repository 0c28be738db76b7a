"""Checks that Valgrind and ThreadSanitizer report the job's errors, and nothing that the runtime does."""

import re

import pytest
from harness import compile_program
from jobs import profile_command

ERROR_STATUS = 66  # ThreadSanitizer's exit status


def make_checked_command(tool, case):
    if tool == "tsan":
        return [compile_program("programs/shared-streams.c", "-g", "-fsanitize=thread"), case]
    options = ["-q", f"--tool={tool}", f"--error-exitcode={ERROR_STATUS}", "--read-inline-info=no"]
    return ["valgrind", *options, compile_program("programs/shared-streams.c", "-g"), case]


@pytest.mark.parametrize("tool", ["memcheck", "helgrind", "drd", "tsan"])
def test_correct_job_has_no_reports(tool):
    log = profile_command(*make_checked_command(tool, "run_without_race"))
    assert log.stderr == ""
    assert log.get_bytes_written(r"f\d+") == 600
    assert log.get_bytes_written("out") == 660


@pytest.mark.parametrize("tool", ["helgrind", "drd", "tsan"])
def test_runtime_lock_does_not_hide_a_race_of_the_job(tool):
    log = profile_command(*make_checked_command(tool, "run_with_race"), status=ERROR_STATUS)
    assert re.search(r"\brun_with_race\b", log.stderr)
    assert log.sum_counter("first|second", "META_MKDIR_CALLS") == 2
