"""Command lines for the cases of programs/traced.c."""

from harness import compile_program
from jobs import make_launcher_command


def make_traced_command(case, count, ranks=0, mpi="openmpi"):
    """Returns the command that runs `case` for `count` iterations; without MPI if `ranks` is 0."""
    if not ranks:
        return [compile_program("programs/traced.c"), case, count]
    program = compile_program("programs/traced.c", "-DWITH_MPI", compiler=f"mpicc.{mpi}")
    return [*make_launcher_command(mpi, ranks), program, case, count]
