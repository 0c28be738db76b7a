"""Checks that the wrappers and the runtime's own calls leave the job's state as it is."""

import contextlib
import os

import pytest
from harness import DARSHAN, compile_program, run_command
from jobs import make_preload_prefix, make_serial_command, read_site_logs


def make_command(case):
    return [compile_program("programs/side-effects.c", "-Wl,-z,now"), case]


def make_warning_prefix():
    """Returns a prefix with which the job's first file makes the runtime print a warning."""
    return make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_MMAP_LOGPATH="/dev/null")


@pytest.mark.parametrize(
    "case",
    [
        *("pass_invalid_pointers", "read_link_over_its_name", "write_to_stream_that_the_caller_locks"),
        *("leave_heap_unused", "keep_record_lock", "use_high_descriptor", "clone_with_zeroed_tls"),
    ],
)
def test_checks_of_the_job_pass_with_the_profiler(case):
    supervisor = [DARSHAN, "run", "-q", "--trace", "--"]
    for prefix in [], make_preload_prefix(), make_preload_prefix(DARSHAN_ENABLE_NONMPI=1), supervisor:
        assert run_command(*prefix, *make_command(case)).stderr == ""


def test_warning_to_a_closed_pipe_keeps_the_jobs_pending_sigpipe():
    job = [*make_warning_prefix(), *make_command("keep_pending_sigpipe")]
    assert "darshan: warning" in run_command(*job).stderr
    reader, writer = os.pipe()
    os.close(reader)
    run_command(*job, stderr=writer)
    os.close(writer)


def test_warning_does_not_wait_for_a_full_pipe():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    run_command(*make_warning_prefix(), *make_serial_command("writes", 5), stderr=writer)
    os.close(reader)
    os.close(writer)
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [5]
