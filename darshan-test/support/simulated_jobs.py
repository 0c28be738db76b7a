"""Compiles the anti-pattern programs, whose I/O calls have the deterministic durations of simulated-clock.c."""

import time

from harness import SOURCE, compile_program


def compile_clock_library():
    return compile_program("programs/simulated-clock.c", "-shared", "-fPIC", "-ldl")


def compile_serial_job():
    return compile_program("programs/io-antipatterns.c", compile_clock_library())


def compile_mpi_job(mpi="mpich"):
    compiler, clock_library = f"mpicc.{mpi}", compile_clock_library()
    sources = [
        SOURCE / f"darshan-runtime/interpose/{name}.c"
        for name in ("elf-object", "loaded-objects", "redirect")
    ]
    flags = ["-shared", "-fPIC", "-nostartfiles", "-Wl,-z,initfirst"]
    mpi_library = compile_program(
        "programs/simulated-mpi-clock.c", *flags, *sources, clock_library, compiler=compiler
    )
    return compile_program(
        "programs/mpi-io-antipatterns.c",
        "-Wl,--no-as-needed,-z,lazy",
        mpi_library,
        clock_library,
        compiler=compiler,
    )


def get_clock_environment():
    """Returns the environment that starts the simulated clock of every process at the current time."""
    return {"SIMULATED_START_SECONDS": int(time.time())}
