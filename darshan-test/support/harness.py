"""Runs commands and compiles test programs."""

import functools
import itertools
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from paths import BUILD, HAS_BUILD_TREE, PREFIX, SOURCE, get_build_setting
from requirements import OPTIONAL_PROGRAMS, skip_unless

DARSHAN = PREFIX / "bin/darshan"
LIBDIR = Path(get_build_setting("libdir"))
PRELOAD_LIBRARY = LIBDIR / "libdarshan.so"
SANITIZER_FLAGS = ["-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", f"-I{SOURCE}"]
if HAS_BUILD_TREE:
    C_FLAGS += ["-include", BUILD / "config.h"]
MIB = 1 << 20
# The default timeout of a command. It is long enough that only a hang reaches it, even under high load.
TIMEOUT_SECONDS = 900

program_directory = tempfile.TemporaryDirectory(prefix="test-programs-")
program_numbers = itertools.count()


def run_command(*command, status=0, env=None, timeout=TIMEOUT_SECONDS, input=None, **options):
    """Runs `command` to completion, and returns a subprocess.CompletedProcess with its output as text.

    The exit status must equal `status`, unless that is None. `env` is added to the current environment.
    After `timeout` seconds the command's process group is killed. `options` are passed to Popen.
    The test is skipped if a word of `command` is one of OPTIONAL_PROGRAMS and is not installed.
    """
    skip_unless(*(word for word in command if word in OPTIONAL_PROGRAMS))
    with subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        start_new_session=True,
        **{
            "stdin": subprocess.DEVNULL if input is None else subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "errors": "surrogateescape",
            **options,
        },
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), (
        f"{' '.join(map(str, command))}: exit status {process.returncode}, expected {status}\n{stderr}"
    )
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


@functools.cache
def compile_program(source, *flags, compiler="cc"):
    """Compiles `source`, a path relative to darshan-test, once for each set of flags. Returns the program."""
    program = Path(program_directory.name, f"{Path(source).stem}-{next(program_numbers)}")
    language_flags = [*C_FLAGS, "-pthread"] if source.endswith(".c") else []
    source_path = SOURCE / "darshan-test" / source
    run_command(
        compiler, "-O2", *language_flags, source_path, *flags, "-o", program, cwd=program_directory.name
    )
    return program
