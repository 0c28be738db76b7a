"""The benchmark command runs and validates its measurements. These tests do not check any timing."""

import json
import shutil
from pathlib import Path

import pytest
from harness import BUILD, PREFIX, SOURCE, TIMEOUT_SECONDS, run_command

pytestmark = pytest.mark.requires("build_tree")


def run_benchmarks(*arguments, status=0):
    command = [SOURCE / "darshan-test/bench/run", "--size", "tiny", "--build", BUILD, *arguments]
    return run_command(*command, status=status, timeout=4 * TIMEOUT_SECONDS).stdout


def test_every_section_has_measurements_without_peers():
    # Selects every workload when preloaded, and one workload of each program in the other link modes.
    selection = "^(?!Calls, (linked|traced)|Real.*(fio|LAMMPS))|write`, in order|H5Dwrite. of a whole"
    output = run_benchmarks(PREFIX, "--only", selection, "--json", "samples.json")
    tables = json.loads(Path("samples.json").read_text())
    titles = {table["title"] for table in tables}
    assert {"Calls, linked statically", "Calls, traced", "Tracing", "Start and exit"} <= titles
    assert {"MPI_Init and MPI_Finalize", "Simulated ranks", "Tools", "Archive", "Real programs"} <= titles
    for table in tables:
        assert f"### {table['title']} (tiny)" in output
        for row in table["rows"]:
            assert all(measurement["values"] for measurement in row["measurements"].values()), row
    assert output.count("Recorder is omitted") == 1


def test_profiler_that_writes_no_log_gets_no_ratio():
    Path("empty/lib").mkdir(parents=True)
    run_command("cc", "-shared", "-xc", "/dev/null", "-o", "empty/lib/libdarshan.so")
    shutil.copytree(PREFIX / "bin", "empty/bin", symlinks=True)
    selection = ["--only", "preloaded: `lseek|No file"]
    output = run_benchmarks(PREFIX, "--darshan", "empty", *selection)
    assert output.count("Darshan failed: the job wrote no log") == 2
    assert "Darshan / darshan-next is" not in output
    output = run_benchmarks("empty", "--darshan", PREFIX, *selection, status=1)
    assert "`lseek`: darshan-next: the job wrote no log" in output
