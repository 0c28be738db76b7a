"""Checks the warnings about I/O that a log does not cover, on real jobs and on generated logs."""

from pathlib import Path

import pytest
from harness import DARSHAN, MIB, SOURCE, run_command
from jobs import make_launcher_command
from reports import (
    compose_log,
    get_json_report,
    get_text_report,
    get_warning_kinds,
    make_process_record,
    make_write_record,
)
from simulated_jobs import compile_mpi_job, compile_serial_job, get_clock_environment

SIGNALED, STILL_RUNNING, NOT_RECORDED = 4, 5, 0  # values of PROCESS_ENDING


def profile_job(*command, log="log", status=0):
    run_command(
        DARSHAN, "run", "--quiet", "-o", log, "--", *command, status=status, env=get_clock_environment()
    )
    return get_json_report(log)


@pytest.mark.parametrize("kind", ["bypassed", "mapped"])
def test_untracked_io_gives_a_warning(kind):
    assert get_warning_kinds(profile_job(compile_serial_job(), kind, "antipattern")) == [kind]
    assert get_warning_kinds(profile_job(compile_serial_job(), kind, "fixed", log="fixed")) == []


@pytest.mark.parametrize("link_flags, expected_kinds", [(["-static"], ["unprofiled"]), ([], [])])
def test_only_a_static_child_gives_the_unprofiled_warning(link_flags, expected_kinds):
    # Defines the variable of simulated-clock.c, which cannot be linked statically.
    Path("clock.c").write_text("long next_call_delay_ns;")
    run_command(
        "cc", *link_flags, SOURCE / "darshan-test/programs/io-antipatterns.c", "clock.c", "-o", "child"
    )
    document = profile_job("sh", "-c", "echo >output; ./child bypassed fixed; echo >output")
    assert get_warning_kinds(document) == expected_kinds


def test_killed_job_warning_names_the_signal():
    document = profile_job("sh", "-c", "echo data >data; kill -KILL $$", status=None)
    assert get_warning_kinds(document) == ["killed"]
    assert "The job was killed (SIGKILL, signal 9)." in document["gaps"][0]["text"]
    assert document["io"]["bytes_written"] == 5


def test_killed_process_warning_names_the_pid_and_the_signal():
    document = get_json_report(
        compose_log(
            make_process_record(0, 0, 9, PID=100),
            make_process_record(1, 1, 9, PID=101, ENDING=SIGNALED, STATUS=11),
            make_process_record(2, 2, 9, PID=102, ENDING=NOT_RECORDED),
            ranks=3,
        )
    )
    (warning,) = document["gaps"]
    assert warning["text"].startswith("2 processes terminated abnormally: ")
    assert "PID 101 (SIGSEGV, signal 11)" in warning["text"]
    assert "PID 102 (no exit status recorded)" in warning["text"]
    assert [process.get("signal_name") for process in document["processes"]] == [None, "SIGSEGV", None]


def test_mpi_job_with_a_supervisor_per_rank_gives_one_summary_and_no_warning():
    job = [DARSHAN, "run", "-o", "log", "--", compile_mpi_job("openmpi"), "straggler", "fixed"]
    stderr = run_command(*make_launcher_command("openmpi", 3), *job, env=get_clock_environment()).stderr
    assert stderr.count("I/O took") == 1
    assert "Missing" not in stderr
    assert get_json_report("log")["gaps"] == []


def test_rank_that_exits_after_the_log_was_written_gives_no_warning():
    script = """
        rank=$OMPI_COMM_WORLD_RANK
        echo a >data$rank
        if [ $rank = 0 ]; then awaited=data1; else awaited=log; fi
        until [ -s $awaited ]; do sleep 0.05; done
        echo bbb >>data$rank
    """
    run_command(*make_launcher_command("openmpi", 2), DARSHAN, "run", "-o", "log", "--", "sh", "-c", script)
    assert get_json_report("log")["gaps"] == []
    assert get_json_report("log")["io"]["bytes_written"] == 12


def make_kernel_bytes_record(**mebibytes):
    return make_process_record(0, 0, 9, **{counter: size * MIB for counter, size in mebibytes.items()})


@pytest.mark.parametrize(
    "expected_kinds, entries, partial",
    [
        (["partial"], [], 2),
        (["running"], [make_process_record(0, 0, 9, ENDING=STILL_RUNNING, F_IO_TIME=1)], 0),
        (["folded"], [("metadata", 0, "folded", 7)], 0),
        (["killed"], [("metadata", 0, "ending", "unfinished")], 0),
        (["bypassed"], [make_kernel_bytes_record(BYTES_WRITTEN=100, KERNEL_BYTES_WRITTEN=150)], 0),
        (
            [],
            [make_kernel_bytes_record(BYTES_WRITTEN=1, IGNORED_BYTES_WRITTEN=99, KERNEL_BYTES_WRITTEN=100)],
            0,
        ),
        ([], [("metadata", 0, "ending", "exit 1")], 0),
    ],
)
def test_generated_log_gives_the_expected_warnings(expected_kinds, entries, partial):
    log = compose_log(make_write_record("POSIX", 0, "/f", 9), *entries, partial=partial)
    assert get_warning_kinds(get_json_report(log)) == expected_kinds
    assert get_text_report(log).count("Missing:") == len(expected_kinds)


def test_long_list_of_missing_ranks_is_not_truncated():
    rank_list = ",".join(str(rank) for rank in range(1000, 1396, 2))
    (warning,) = get_json_report(compose_log(("metadata", 0, "missing_ranks", rank_list), ranks=2000))["gaps"]
    assert f"(ranks {rank_list})" in warning["text"]
    assert warning["text"].endswith("has no state file.")
