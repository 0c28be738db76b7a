"""Compares the runtime's built-in definitions of the MPI and PMIx interfaces with the installed headers."""

import pytest
from harness import SOURCE, compile_program, run_command
from jobs import MPI_IMPLEMENTATIONS, make_launcher_command


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_mpi_definitions_match_mpi_h(mpi):
    abi_source = SOURCE / "darshan-runtime/interpose/mpi-abi.c"
    run_command(
        *make_launcher_command(mpi, 1),
        compile_program("unit/mpi-abi-check.c", "-DDRT_STATIC", abi_source, compiler=f"mpicc.{mpi}"),
    )


def test_pmix_definitions_match_pmix_common_h():
    run_command(
        compile_program(
            "unit/pmix-abi-check.c", *run_command("pkg-config", "--cflags", "pmix").stdout.split()
        )
    )
