"""Runs jobs with a runtime that is built with UndefinedBehaviorSanitizer.

AddressSanitizer cannot be used, because it interposes on the same calls as the runtime.
"""

import shutil
from pathlib import Path

from harness import DARSHAN, compile_program, run_command
from jobs import ParsedLog, make_launcher_command, make_mpi_command, make_serial_command
from product import get_preprocessor_flags, get_sources

UBSAN_FLAGS = ["-O1", "-g", "-fsanitize=undefined", "-fno-sanitize-recover=all", "-static-libubsan"]


def test_runtime_has_no_undefined_behavior():
    # `darshan run` preloads the library in ../lib, relative to its own executable.
    for directory in ("bin", "lib"):
        Path(directory).mkdir()
    supervisor = shutil.copy(DARSHAN, Path("bin").resolve())
    sources = [*get_sources("log"), *get_sources("runtime")]
    library_flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-o", "lib/libdarshan.so"]
    run_command("cc", "-std=gnu11", *get_preprocessor_flags(), *UBSAN_FLAGS, *library_flags, *sources, "-lz")
    assert (
        run_command(supervisor, "run", "-q", "printenv", "LD_PRELOAD").stdout
        == f"{Path.cwd()}/lib/libdarshan.so\n"
    )
    jobs = [
        [compile_program("programs/posix-calls.c", "-O0", "-laio", "-luring")],
        [compile_program("programs/stdio-calls.c", "-O0"), "threads"],
        [*make_launcher_command("openmpi", 2), *make_mpi_command("openmpi", "every_call")],
        [*make_launcher_command("mpich", 2), *make_mpi_command("mpich", "every_wait")],
    ]
    for index, job in enumerate(jobs):
        result = run_command(supervisor, "run", "-qo", f"{index}.darshan", "--", *job)
        ParsedLog(f"{index}.darshan").assert_counters(result.stdout)
        assert result.stderr == ""
    small_budget = {"DARSHAN_MODMEM": "0.25", "DARSHAN_NAMEMEM": 0}
    for job in (make_serial_command("concurrent_records", 5000), make_serial_command("children")):
        assert run_command(supervisor, "run", "-q", "--trace", "--", *job, env=small_budget).stderr == ""
