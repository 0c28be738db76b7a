"""The runtime's own calls into HDF5 and PnetCDF have no side effects."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import C_FLAGS, DARSHAN, SOURCE, compile_program, run_command
from hdf5 import HDF5_PREFIXES, get_hdf5_flags
from jobs import profile_command

MODULE_SOURCES = SOURCE / "darshan-runtime/modules"


def compare_with_bare_run(*command, **options):
    """Checks that stderr and the files are the same with and without the profiler. Returns the log."""

    def take_files():
        files = {path: path.read_bytes() for path in [*Path().glob("*.h5"), *Path().glob("*.nc")]}
        for path in files:
            path.unlink()
        return files

    expected_stderr, expected_files = run_command(*command, **options).stderr, take_files()
    log = profile_command(*command, **options)
    assert expected_stderr and expected_files
    assert log.stderr == expected_stderr
    assert take_files() == expected_files
    return log


def is_reported_as_partial(log):
    return "Partial data (H5D)" in " ".join(run_command(DARSHAN, "report", log.path).stdout.split())


def list_hdf5_cases(prefix):
    cases = [
        "virtual_dataset",
        "objects_without_path",
        "creation_properties",
        "errors_after_success",
        "direct_chunk_read",
        "calls_from_callbacks",
    ]
    is_version_1_14_or_later = prefix and Path(prefix, "include/H5Idevelop.h").exists()
    return cases + ["vol_connector"] if is_version_1_14_or_later else cases


@pytest.mark.parametrize(
    "prefix, case", [(prefix, case) for prefix in HDF5_PREFIXES for case in list_hdf5_cases(prefix)]
)
def test_hdf5_state_is_unchanged(prefix, case):
    program = compile_program("programs/hdf5-side-effects.c", *get_hdf5_flags(prefix, "serial"))
    log = compare_with_bare_run(program, case)
    log.assert_counters(log.stdout)
    assert not is_reported_as_partial(log)


PASS_THROUGH_SCRIPT = """
import h5py, numpy, sys
with h5py.File("a.h5", "w") as f:
    f.create_group("g").create_group("h")["x"] = numpy.ones((10, 5), "i2")
    f.create_dataset("resized", (4,), "f8", maxshape=(None,))
with h5py.File("a.h5", "r+") as f:
    assert f["g"]["h/x"][:3].sum() == 15
    resized = f["resized"]
    resized.resize((6,))
    resized[:] = 1
    # No call reveals this dataset's extent.
    h5py.h5d.open(f.id, b"g/h/x").read(h5py.h5s.ALL, h5py.h5s.ALL, numpy.empty((10, 5), "i2"))
print(h5py.h5s.create(h5py.h5s.SCALAR).id, h5py.h5t.NATIVE_INT8.copy().id, file=sys.stderr)
"""


@pytest.mark.requires("python:h5py")
def test_objects_of_vol_connector_are_counted_from_arguments():
    connector = {"HDF5_VOL_CONNECTOR": "pass_through under_vol=0;under_info={}"}
    log = compare_with_bare_run(sys.executable, "-c", PASS_THROUGH_SCRIPT, env=connector)
    assert log.get_names("H5D") == {"a.h5:/g/h/x", "a.h5:/resized"}
    log.assert_counters("""a.h5:/g/h/x H5D_BYTES_WRITTEN 100
        a.h5:/g/h/x H5D_READS 2
        a.h5:/g/h/x H5D_BYTES_READ 30
        a.h5:/g/h/x H5D_DATASPACE_NPOINTS 50
        a.h5:/g/h/x H5D_DATATYPE_SIZE 2
        a.h5:/resized H5D_BYTES_WRITTEN 48
        a.h5:/resized H5D_CHUNK_SIZE_D1 -1
        a.h5 H5F_OPENS 2""")
    assert is_reported_as_partial(log)


def test_pnetcdf_variable_name_longer_than_nc_max_name():
    """Normalization turns each character of 4 bytes into three such characters."""
    Path("main.c").write_text(r"""#include <pnetcdf.h>
        #include <stdio.h>
        #include <string.h>
        int main(void) {
            char name[NC_MAX_NAME + 1] = "";
            int file, variable;
            while (strlen(name) < NC_MAX_NAME)
                strcat(name, "\U0001D160");
            MPI_Init(NULL, NULL);
            ncmpi_create(MPI_COMM_SELF, "a.nc", 0, MPI_INFO_NULL, &file);
            fprintf(stderr, "%d\n", ncmpi_def_var(file, name, NC_INT, 0, NULL, &variable));
            return ncmpi_close(file) || MPI_Finalize();
        }""")
    run_command("mpicc", "main.c", "-lpnetcdf")
    log = compare_with_bare_run("./a.out")
    assert log.get_names("PNETCDF_VAR") == {"a.nc:" + "\U0001d158\U0001d165\U0001d16e" * 64}


def find_unaudited_references(module_directory):
    """Returns the HDF5 and PnetCDF symbols that the module uses outside of its table and their own wrappers."""
    (table,) = module_directory.glob("*-queries.h")
    audited = set(re.findall(r'X\([^,()]+,\s*(\w+),\s*\([^)]*\),[\s\\]*"[^"]{10}', table.read_text()))
    audited |= set(re.findall(r"X\((\w+)\)", table.read_text()))
    assert audited
    unaudited = set()
    for source in module_directory.glob("*.c"):
        assembly = run_command("cc", "-S", "-DDRT_STATIC", *C_FLAGS, "-O0", source, "-o", "-").stdout
        function = None
        for line in assembly.splitlines():
            if label := re.fullmatch(r"(\w+):", line):
                function = label[1]
            elif not line.lstrip().startswith("."):
                for is_real, name in re.findall(r"\b(__real_)?((?:H5|ncmpi_)\w+)", line):
                    if function != f"__wrap_{name}" if is_real else name not in audited:
                        unaudited.add(name)
    return unaudited


@pytest.mark.parametrize("module", ["hdf5", "pnetcdf"])
def test_module_calls_only_audited_functions(module):
    assert find_unaudited_references(MODULE_SOURCES / module) == set()


def test_unaudited_calls_are_detected():
    shutil.copy(MODULE_SOURCES / "hdf5/hdf5-queries.h", ".")
    Path("added.c").write_text("""int H5Iget_name(void), H5Iis_valid(void), __real_H5Dget_space(void);
        int query(void) { return H5Iget_name() + H5Iis_valid() + __real_H5Dget_space(); }""")
    assert find_unaudited_references(Path()) == {"H5Iget_name", "H5Dget_space"}
