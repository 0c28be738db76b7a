"""Checks that the runtime takes little of the job's stacks."""

import re
import shutil
from pathlib import Path

import pytest
from harness import DARSHAN, PRELOAD_LIBRARY, compile_program, run_command
from jobs import make_preload_prefix, profile_command, read_site_logs

MAX_ADDED_STACK_BYTES = 2048


def compile_job():
    # Lazy binding saves the vector registers on the caller's stack, which would hide the runtime's use.
    return compile_program("programs/small-stacks.c", "-Wl,-z,now")


def measure_stack_use(*prefix, env=None):
    shutil.rmtree("run", ignore_errors=True)
    Path("run").mkdir()
    result = run_command(*prefix, compile_job(), "measure", cwd="run", env={"LD_BIND_NOW": 1, **(env or {})})
    return {call: int(size) for call, size in map(str.split, result.stdout.splitlines())}


@pytest.mark.parametrize("mode", ["preloaded", "standalone", "warning", "traced"])
def test_every_kind_of_wrapper_adds_little_stack(mode):
    Path("config").write_text("NAME_EXCLUDE (a|b)*\\.skipped$ *\nMODMEM 0.25\nNAMEMEM 0\n")
    prefix = {
        "preloaded": make_preload_prefix(),
        "standalone": make_preload_prefix(DARSHAN_ENABLE_NONMPI=1),
        "warning": make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_MMAP_LOGPATH="/proc/missing"),
        "traced": [DARSHAN, "run", "-q", "--trace", "--"],
    }[mode]
    bare = measure_stack_use()
    profiled = measure_stack_use(*prefix, env={"DARSHAN_CONFIG_PATH": Path("config").resolve()})
    added = {call: profiled[call] - bare[call] for call in bare}
    assert added["first_open"] > 0
    assert {call: size for call, size in added.items() if size > MAX_ADDED_STACK_BYTES} == {}


@pytest.mark.parametrize("termination", ["exit", "_exit", "exec"])
@pytest.mark.parametrize("stack", ["use_thread", "use_fiber", "use_clone", "use_signal_stack"])
def test_first_call_and_termination_fit_4_kib_of_stack(stack, termination):
    job = ["env", "LD_BIND_NOW=1", compile_job(), stack, termination]
    run_command(*job)
    run_command(*make_preload_prefix(), *job)
    run_command(*make_preload_prefix(DARSHAN_ENABLE_NONMPI=1), *job)
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [5]
    assert profile_command(*job).get_bytes_written("out") == 5


def test_static_tls_is_small():
    """glibc takes every library's static TLS out of each thread's stack."""
    segments = run_command("readelf", "-lW", PRELOAD_LIBRARY).stdout
    assert int(re.search(r"^ *TLS(?: +\S+){4} +(\S+)", segments, re.MULTILINE)[1], 16) <= 128
