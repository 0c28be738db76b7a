"""Runs the cases of programs/mpi-lifecycle.c, and checks their logs."""

from pathlib import Path

from harness import PRELOAD_LIBRARY, compile_program
from jobs import ParsedLog

SOURCE_NAME = "programs/mpi-lifecycle.c"
# These settings shorten MPI_Init on one host.
FAST_START_SETTINGS = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "UCX_TLS": "self,sysv"}
# With on-demand fetching of keys, Open MPI's ranks cannot prove that all of them have the profiler.
NO_PROOF_SETTINGS = {"OMPI_MCA_pmix_base_collect_data": 0}


def make_lifecycle_command(mpi, case="plain"):
    return [compile_program(SOURCE_NAME, compiler=f"mpicc.{mpi}"), case]


def make_log_settings():
    """Returns the variable that makes ./logs the log directory, without date subdirectories."""
    Path("logs").mkdir(exist_ok=True)
    return {"DARSHAN_LOGFILE": Path("logs/job.darshan").resolve()}


def preload_library(command, **variables):
    return [
        "env",
        f"LD_PRELOAD={PRELOAD_LIBRARY}",
        *(f"{name}={value}" for name, value in variables.items()),
        *command,
    ]


def make_mpmd_command(mpi, *rank_commands):
    """Returns a launcher command that runs each of `rank_commands` as one rank."""
    words = [word for command in rank_commands for word in (":", "-n", 1, *command)]
    return [f"mpiexec.{mpi}", *words[1:]]


def read_only_log(directory="logs"):
    """Returns the parsed log, which must be the only file or hidden directory below `directory`."""
    (path,) = [path for path in Path(directory).rglob("*") if not path.is_dir() or path.name[0] == "."]
    return ParsedLog(path)


def assert_ranks_in_log(log, rank_count, missing_ranks=()):
    ranks = [rank for rank in range(rank_count) if rank not in missing_ranks]
    assert log.header["nprocs"] == str(rank_count)
    assert log.get_ranks("POSIX", "shared") == (ranks if missing_ranks else [-1])
    assert log.get_bytes_written("shared") == sum(100 * (rank + 1) for rank in ranks)
    assert [log.get_bytes_written(f"own{rank}") for rank in range(rank_count)] == [
        10 * (rank in ranks) for rank in range(rank_count)
    ]
    assert log.metadata.get("missing_rank_count", "0") == str(len(missing_ranks))
