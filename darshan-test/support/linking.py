"""Runs programs that were linked with the profiler, and reads the counters of their data files."""

import re
from pathlib import Path

from harness import DARSHAN, PREFIX, SOURCE, run_command
from logs import parse_counters
from paths import MODULE_INIT_SCRIPT
from requirements import skip_unless

C_PROGRAM = SOURCE / "darshan-test/programs/linked.c"
FORTRAN_PROGRAM = SOURCE / "darshan-test/programs/linked.F90"


def run_with_modules(script, directory="modulefiles"):
    skip_unless("module_command")
    preamble = f". {MODULE_INIT_SCRIPT}; module use {PREFIX}/share/{directory}; set -e"
    return run_command("bash", "-c", f"{preamble}; {script}", env={"HOME": Path.cwd()}).stdout


def get_needed_libraries(program):
    return re.findall(r"NEEDED.*\[(.*)\]", run_command("readelf", "-d", program).stdout)


def collect_data_counters(*command, uses_darshan_run=False, env=None):
    """Runs `command`, and returns {(module, base name): {counter: value}} for the files named *.dat.

    Counters that depend on timing or on buffer addresses are omitted, so that two runs can be compared.
    """
    for old_file in [*Path().glob("*.dat"), *Path().glob("*.darshan")]:
        old_file.unlink()
    if uses_darshan_run:
        run_command(DARSHAN, "run", "-o", "log.darshan", "--", *command, env=env)
    else:
        settings = {"DARSHAN_LOGFILE": "log.darshan"}
        if not command[0].startswith("mpi"):
            settings["DARSHAN_ENABLE_NONMPI"] = 1
        assert run_command(*command, env=settings | (env or {})).stderr == ""
    assert [log.name for log in Path().glob("*darshan*")] == ["log.darshan"]
    return {
        (module, Path(name).name): {
            counter: int(value)
            for counter, value in values.items()
            if not re.search("_F_|_(FAST|SLOW)EST|_TIME_SIZE|MEM_NOT_ALIGNED", counter)
        }
        for (module, _, name), values in parse_counters("log.darshan").items()
        if name.endswith(".dat") and re.match("POSIX|STDIO|MPI-IO|H5|PNETCDF", module)
    }


def assert_mpi_app_is_profiled(launcher="mpiexec", **options):
    """Runs ./app, which is C_PROGRAM or FORTRAN_PROGRAM compiled with -DUSE_MPI, on two ranks."""
    values = collect_data_counters(launcher, "-n", "2", "./app", **options)
    assert values["MPI-IO", "mpi.dat"]["MPIIO_BYTES_WRITTEN"] == 2000
    assert values["POSIX", "posix.dat"]["POSIX_BYTES_WRITTEN"] == 10000
