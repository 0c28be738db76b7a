"""Checks every rule on real jobs, each run with one anti-pattern and without it.

The jobs' calls have simulated durations (programs/simulated-clock.c), so the findings do not depend on the
machine or its load. Every job must give exactly the expected findings, which also checks all other rules for
false positives.
"""

import os
import re
import struct
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, PRELOAD_LIBRARY, SOURCE, compile_program, run_command
from jobs import make_launcher_command
from pytest import approx
from reports import get_finding_kinds, get_json_report, get_text_report, get_warning_kinds
from simulated_jobs import compile_mpi_job, compile_serial_job, get_clock_environment

# Maps a case of io-antipatterns.c to (finding kind, estimated seconds lost, substring of the evidence).
# The comment above each entry derives its seconds.
SERIAL_CASES = {
    # Of 2,048 requests, all except 4 per open are avoidable, with an overhead of 1 ms each.
    "small_requests": ("small_requests", 2.044, "2,048 of 2,048 requests transferred 10 KiB or less"),
    "stream_flushes": ("small_requests", 2.044, "2,048 of 2,048 requests transferred 10 KiB or less"),
    # Half of the 2 ms latency of each of about 512 non-sequential writes is lost.
    "random_access": ("random_access", 0.5, "of 512 requests (mean size 16.0 KiB)"),
    # The seconds depend on st_blksize; see test_misaligned_access_costs_one_extra_block_per_request.
    "misaligned_access": ("misaligned_access", None, "256 of 256 requests were not aligned"),
    # The 7 redundant reads take 65 ms each.
    "rereading": ("rereading", 0.455, "8.00 MiB were read from 1.00 MiB"),
    # The 4,096 flushes of the 4 KiB buffer have an overhead of 1 ms each.
    "bulk_stdio": ("bulk_stdio", 4.096, "16.0 MiB were transferred through stdio buffers, in 16,384 calls"),
    # Each of 256 files costs 3 ms: an open, a close and the overhead of one write.
    "tiny_files": ("tiny_files", 0.768, "256 files of 64 KiB or less"),
    # The 200 redundant pairs of close and open take 2 ms each.
    "reopening": ("reopening", 0.4, "201 open calls on 1 file."),
    "failed_lookups": (
        "failed_lookups",
        0.6,
        "600 open, stat, access and readlink calls failed, in 1 directory",
    ),
    "metadata_storm": ("metadata_storm", 2.001, "(2,000 stat, 1 open) had a mean latency of 1.00 ms"),
    "slow_metadata": ("slow_metadata", 0.802, "2 metadata calls had a mean latency of 401 ms"),
    "frequent_sync": ("frequent_sync", 2.5, "50 fsync or fdatasync calls, one for every 16.0 KiB"),
}

# Maps a finding kind to (estimated seconds lost, the finding's ranks or None, other expected finding kinds).
# The comment above each entry derives its seconds.
MPI_CASES = {
    # One rank makes 16 writes of 65 ms; two ranks would need half of that time.
    "single_rank": (0.52, [0], []),
    "single_rank_shared_file": (0.52, [0], []),
    # Rank 1 makes 4 more writes of 65 ms than the mean of 8.
    "straggler": (0.26, [1], []),
    "late_arrival": (0.5, [1], []),
    # Each rank waits 60 ms in each of 4 collective calls.
    "collective_overhead": (0.24, None, []),
    # Of each rank's 400 calls, 392 are avoidable, with an overhead of 1 ms each.
    "independent_io": (0.392, None, []),
    # Data sieving reads and writes 8 MiB to write 1 MiB, so 15/16 of about 1.05 s is lost.
    "amplification": (0.99, None, ["independent_io"]),
    # Packing 1 MiB takes 1 microsecond per byte.
    "library_overhead": (1.049, None, []),
    # Each rank makes 128 writes of 65 ms; two stripes would halve that time.
    "poor_striping": (4.16, None, []),
}


def profile_job(program, case, variant, launcher_command=(), stripe_count=0):
    """Runs a job in the new directory `variant`, and returns its JSON report.

    The library is preloaded without `darshan run`, whose real clock would set the run time. A mock mount table
    puts the files on a local file system, or on Lustre if `stripe_count` is set.
    """
    directory = Path(variant).resolve()
    directory.mkdir()
    (directory / "mounts").write_text(f"device / {'lustre' if stripe_count else 'ext4'} rw 0 0\n")
    lov_user_md = struct.pack("<IIQQIHH", 0x0BD10BD0, 1, 0, 0, MIB, stripe_count, 0)
    (directory / "data.lov").write_bytes(lov_user_md + bytes(24 * stripe_count))
    mock_library = compile_program("programs/fake-lustre.c", "-shared", "-fPIC", "-ldl")
    profiler = ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}:{mock_library}", f"DARSHAN_LOGFILE={directory}/log"]
    if not launcher_command:
        profiler.append("DARSHAN_ENABLE_NONMPI=1")
    run_command(
        *launcher_command, *profiler, program, case, variant, cwd=directory, env=get_clock_environment()
    )
    for data_file in directory.glob("data*"):
        data_file.unlink()
    return get_json_report(directory / "log")


def assert_no_findings(document):
    assert document["io"]["why_negligible"] is None, "the rules must have been evaluated"
    assert document["findings"] == []


def test_every_rule_has_a_test_case():
    rule_sources = "".join(path.read_text() for path in SOURCE.glob("darshan-util/analysis/rules/*-rules.c"))
    rule_kinds = set(re.findall(r'^    \{"(\w+)", ', rule_sources, re.MULTILINE))
    assert {kind for kind, _, _ in SERIAL_CASES.values()} | set(MPI_CASES) == rule_kinds


@pytest.mark.parametrize("case", SERIAL_CASES)
def test_serial_antipattern_is_detected(case):
    kind, expected_seconds, expected_evidence = SERIAL_CASES[case]
    document = profile_job(compile_serial_job(), case, "antipattern")
    assert get_finding_kinds(document) == [kind]
    (finding,) = document["findings"]
    assert expected_evidence in finding["evidence"]
    assert Path(finding["files"][0]).name.startswith("modules" if kind == "failed_lookups" else "data")
    if expected_seconds:
        assert finding["seconds"] == approx(expected_seconds, rel=0.01)


@pytest.mark.parametrize("case", SERIAL_CASES)
def test_fixed_serial_job_has_no_findings(case):
    assert_no_findings(profile_job(compile_serial_job(), case, "fixed"))


def test_misaligned_access_costs_one_extra_block_per_request():
    document = profile_job(compile_serial_job(), "misaligned_access", "antipattern")
    write_seconds = document["io"]["rank_seconds"]["write"]
    assert document["findings"][0]["seconds"] == approx(write_seconds / 2, rel=0.01)


@pytest.mark.parametrize("kind", MPI_CASES)
def test_mpi_antipattern_is_detected(kind):
    expected_seconds, expected_ranks, other_kinds = MPI_CASES[kind]
    stripe_count = 1 if kind == "poor_striping" else 0
    document = profile_job(
        compile_mpi_job(), kind, "antipattern", make_launcher_command("mpich", 2), stripe_count
    )
    assert get_finding_kinds(document) == [kind, *other_kinds]
    finding = document["findings"][0]
    assert finding["seconds"] == approx(expected_seconds, rel=0.02)
    assert Path(finding["files"][0]).name.startswith("data")
    assert finding["rank_count"] == (1 if expected_ranks else 2)
    if expected_ranks:
        assert finding["ranks"] == expected_ranks


@pytest.mark.parametrize("kind", MPI_CASES)
def test_fixed_mpi_job_has_no_findings(kind):
    stripe_count = 2 if kind == "poor_striping" else 0
    assert_no_findings(
        profile_job(compile_mpi_job(), kind, "fixed", make_launcher_command("mpich", 2), stripe_count)
    )


def test_killed_mpi_job_is_recognized_as_mpi():
    job = [*make_launcher_command("mpich", 2), compile_mpi_job(), "killed_single_rank", "antipattern"]
    run_command(DARSHAN, "run", "--quiet", "-o", "log", "--", *job, status=None, env=get_clock_environment())
    document = get_json_report("log")
    assert "killed" in get_warning_kinds(document)
    assert document["job"]["mpi"] is True
    assert [(finding["kind"], finding["ranks"]) for finding in document["findings"]] == [("single_rank", [0])]
    assert ", 2 ranks," in get_text_report("log")


def test_run_prints_a_summary_and_keeps_the_exit_status():
    job = ["sh", "-c", '"$0" small_requests antipattern; exit 3', compile_serial_job()]
    lines = run_command(DARSHAN, "run", "--", *job, status=3, env=get_clock_environment()).stderr.splitlines()
    assert len(lines) < 10
    assert "wrote 256 KiB" in lines[2]
    assert "Many small I/O requests" in lines[3]
    assert (
        run_command(DARSHAN, "run", "--quiet", "--", *job, status=3, env=get_clock_environment()).stderr == ""
    )


def test_unwritable_stderr_does_not_change_the_exit_status():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "w") as broken_pipe, open("/dev/full", "w") as full_device:
        for stderr in (broken_pipe, full_device):
            run_command(DARSHAN, "run", "--", "sh", "-c", "echo text >data; exit 3", status=3, stderr=stderr)
