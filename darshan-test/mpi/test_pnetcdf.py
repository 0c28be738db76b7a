"""The PnetCDF module, from C and Fortran, preloaded and linked."""

import re
from pathlib import Path

import pytest
from harness import C_FLAGS, DARSHAN, PRELOAD_LIBRARY, SOURCE, compile_program, run_command
from jobs import ParsedLog, make_launcher_command, profile_command, read_site_logs

PROGRAM_SOURCES = SOURCE / "darshan-test/programs"
MODULE_SOURCES = SOURCE / "darshan-runtime/modules/pnetcdf"


@pytest.mark.parametrize("io_component", ["ompio", "romio321"])
def test_counters_of_every_kind_of_call(io_component):
    program = compile_program("programs/pnetcdf-jobs.c", "-lpnetcdf", compiler="mpicc")
    log = profile_command(*make_launcher_command("openmpi", 2), program, env={"OMPI_MCA_io": io_component})
    log.assert_counters(log.stdout)
    (layer,) = (record for key, record in log.records.items() if key[:2] == ("LAYER_PNETCDF", "a.nc"))
    assert layer["LAYER_BYTES_WRITTEN"] == log.sum_counter("a.nc:.*", "PNETCDF_VAR_BYTES_WRITTEN")
    for direction in ("READ", "WRITTEN"):
        assert layer[f"LAYER_MPIIO_BYTES_{direction}"] == log.sum_counter("a.nc", f"MPIIO_BYTES_{direction}")
        assert layer[f"LAYER_POSIX_BYTES_{direction}"] == log.sum_counter("a.nc", f"POSIX_BYTES_{direction}")
    (file_id,) = (int(key[3]) for key in log.records if key[:2] == ("PNETCDF_FILE", "a.nc"))
    assert log.get_values("a.nc:x", "PNETCDF_VAR_FILE_REC_ID") == [file_id]


@pytest.mark.parametrize("options, library", [([], "-lpnetcdf"), (["--static"], "-l:libpnetcdf.a")])
def test_counters_of_linked_program(options, library):
    run_command(
        DARSHAN,
        "cc",
        *options,
        "--",
        "mpicc",
        *C_FLAGS,
        PROGRAM_SOURCES / "pnetcdf-jobs.c",
        library,
        "-o",
        "app",
    )
    result = run_command(
        *make_launcher_command("openmpi", 2), "./app", env={"DARSHAN_LOGFILE": "log.darshan"}
    )
    ParsedLog("log.darshan").assert_counters(result.stdout)


@pytest.mark.parametrize("link_mode", ["preloaded", "dynamic", "static"])
def test_fortran_bindings_of_hdf5_and_pnetcdf(link_mode):
    hdf5_flags = run_command("pkg-config", "--cflags", "--libs-only-L", "hdf5-openmpi").stdout.split()
    module_directory = next(Path("/usr/lib").glob("*/fortran/*/pnetcdf.mod")).parent
    names = ["hdf5_fortran", "hdf5", "pnetcdf"]
    libraries = [f"-l:lib{name}.a" if link_mode == "static" else f"-l{name}" for name in names]
    if link_mode == "static":
        libraries += ["-l:libcurl.so.4", "-l:libcrypto.so.3", "-l:libsz.so.2", "-lz"]
    compiler_prefixes = {
        "preloaded": [],
        "dynamic": [DARSHAN, "cc", "--"],
        "static": [DARSHAN, "cc", "--static", "--"],
    }
    compiler = [*compiler_prefixes[link_mode], "mpif90", f"-I{module_directory}", *hdf5_flags]
    run_command(*compiler, PROGRAM_SOURCES / "hdf5-pnetcdf.F90", *libraries, "-o", "app")
    Path("logs").mkdir()
    # --wrap does not intercept the MPI_Init call inside MPI's shared Fortran library, so the ranks of the
    # static program are profiled as non-MPI processes.
    settings = {"DARSHAN_LOGPATH": "logs", "DARSHAN_ENABLE_NONMPI": 1}
    preload = ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}"] if link_mode == "preloaded" else []
    run_command(*make_launcher_command("openmpi", 2), *preload, "./app", env=settings)
    logs = read_site_logs()
    assert sum(log.sum_counter("[ab].h5:/x", "H5D_BYTES_WRITTEN") for log in logs) == 800
    assert sum(log.sum_counter("a.nc:x", "PNETCDF_VAR_BYTES_WRITTEN") for log in logs) == 800


def read_pnetcdf_header():
    include_directory = run_command("pkg-config", "--variable=includedir", "pnetcdf").stdout.strip()
    return Path(include_directory, "pnetcdf.h").read_text()


def find_prototypes(text, pattern):
    """Returns {function name: list of parameters}, from the two groups of `pattern`."""
    return {name: parameters.split(",") for name, parameters in re.findall(pattern, text)}


def read_header_prototypes():
    return find_prototypes(read_pnetcdf_header(), r"\b(ncmpi_\w+)\(([^)]*)\);")


def read_module_prototypes(file_name):
    text = run_command("cc", "-E", *C_FLAGS, MODULE_SOURCES / file_name).stdout
    return find_prototypes(text, r"drt_type_(ncmpi_\w+) \(([^)]*)\);")


def classify_parameters(parameters):
    """Returns, for each parameter, whether it is passed as 64 bits rather than as an int."""
    return [bool(re.search(r"\*|\[|MPI_|mpi_handle|nc_offset", parameter)) for parameter in parameters]


def test_every_transfer_function_is_wrapped_with_correct_argument_count():
    expected_counts = {
        name: len(parameters)
        for name, parameters in read_header_prototypes().items()
        if re.search("(put|get)_var", name)
    }
    prototypes = read_module_prototypes("pnetcdf-calls.c")
    assert {name: len(parameters) for name, parameters in prototypes.items()} == expected_counts


@pytest.mark.parametrize("file_name", ["pnetcdf-metadata.c", "pnetcdf-objects.c"])
def test_parameter_widths_match_pnetcdf_h(file_name):
    header_prototypes, prototypes = read_header_prototypes(), read_module_prototypes(file_name)
    assert prototypes
    for name, parameters in prototypes.items():
        assert classify_parameters(parameters) == classify_parameters(header_prototypes[name]), name


def test_constants_match_pnetcdf_h():
    header_constants = dict(re.findall(r"#define\s+(NC_\w+)\s+\(?(-?\d+)", read_pnetcdf_header()))
    constants = dict(re.findall(r"(NC_\w+) = (-?\d+)", (MODULE_SOURCES / "pnetcdf-abi.h").read_text()))
    assert "NC_ERANGE" in constants
    assert constants == {name: header_constants[name] for name in constants}
    # The table of type sizes in pnetcdf-objects.c has this order.
    types = ["BYTE", "CHAR", "SHORT", "INT", "FLOAT", "DOUBLE", "UBYTE", "USHORT", "UINT", "INT64", "UINT64"]
    assert [int(header_constants[f"NC_{name}"]) for name in types] == list(range(1, 12))


@pytest.mark.parametrize(
    "version, soname, is_counted",
    [
        ("1.9.0", "libpnetcdf.so.1", False),
        ("1.15.1", "libpnetcdf.so.0d", True),
        ("1.16.0", "libpnetcdf.so.8", False),
        (None, "libpnetcdf.so.8", True),
        (None, "libpnetcdf.so.9", False),
        (None, "libstubs.so.4", False),
    ],
)
def test_only_known_versions_are_counted(version, soname, is_counted):
    Path("mock.c").write_text(
        (f'const char pnetcdf_lib_vers[] = "PnetCDF library version {version} of today";' if version else "")
        + """const char *ncmpi_inq_libvers(void) { return ""; }
        int ncmpi_inq_format(int id, int *format) { *format = 1; return 0; }
        int ncmpi_open(long comm, char *path, int mode, long info, int *id) { return *id = 0; }"""
    )
    Path("main.c").write_text(
        'int ncmpi_open(); int main(int id) { return ncmpi_open(0L, "a.nc", 0, 0L, &id); }'
    )
    run_command("cc", "-shared", "-fPIC", "mock.c", f"-Wl,-soname,{soname}", "-o", soname)
    run_command("cc", "-w", "main.c", "-L.", f"-l:{soname}", "-Wl,-rpath,$ORIGIN")
    assert profile_command("./a.out").get_names("PNETCDF_FILE") == ({"a.nc"} if is_counted else set())
