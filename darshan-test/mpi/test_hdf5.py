"""The HDF5 module, with Debian's two builds, the copies in Python wheels, and the prefixes in HDF5_PREFIXES."""

import re
import sys
from pathlib import Path

import pytest
from harness import C_FLAGS, DARSHAN, SOURCE, compile_program, run_command
from hdf5 import HDF5_PREFIXES, SYSTEM_PREFIX, find_bundled_hdf5, get_hdf5_flags
from jobs import SYSTEM_PYTHON, ParsedLog, make_launcher_command, profile_command
from timelines import export_trace_events, record_trace

JOBS_SOURCE = "programs/hdf5-jobs.c"
PLUGIN_SOURCE = SOURCE / "darshan-test/programs/hdf5-plugin.c"
for_each_hdf5 = pytest.mark.parametrize("prefix", HDF5_PREFIXES)

# The constants of hdf5-abi.h, with the constants of hdf5.h that they must equal.
ABI_CONSTANTS = [
    ("H5_DEFAULT", "H5P_DEFAULT"),
    ("H5_DEFAULT", "H5S_ALL"),
    ("H5_DEFAULT", "H5E_DEFAULT"),
    ("H5_MAX_DIMENSIONS", "H5S_MAX_RANK"),
    ("H5_COLLECTIVE_TRANSFER", "H5FD_MPIO_COLLECTIVE"),
    ("H5_CHUNKED_LAYOUT", "H5D_CHUNKED"),
    ("H5_ID_FILE", "H5I_FILE"),
    ("H5_ID_GROUP", "H5I_GROUP"),
    ("H5_ID_DATATYPE", "H5I_DATATYPE"),
    ("H5_FEATURE_HAS_MPI", "H5FD_FEAT_HAS_MPI"),
    ("H5_ID_DATASPACE", "H5I_DATASPACE"),
    ("H5_ID_DATASET", "H5I_DATASET"),
    ("H5_SELECTION_POINTS", "H5S_SEL_POINTS"),
    ("H5_SELECTION_HYPERSLABS", "H5S_SEL_HYPERSLABS"),
    ("H5_SELECT_SET", "H5S_SELECT_SET"),
]


def make_hdf5_command(case, prefix=SYSTEM_PREFIX):
    return [compile_program(JOBS_SOURCE, *get_hdf5_flags(prefix), compiler="mpicc"), case]


def compile_plugin(name, library, *flags):
    """Builds libNAME.so, whose functions have the prefix NAME_. `library` is a Path or a soname."""
    link_flags = [library, f"-Wl,-rpath,{library.parent}"] if isinstance(library, Path) else [f"-l:{library}"]
    run_command(
        "cc",
        "-O2",
        "-shared",
        "-fPIC",
        f"-DPREFIX={name}_",
        PLUGIN_SOURCE,
        *flags,
        *link_flags,
        "-o",
        f"lib{name}.so",
    )


def profile_python(script, interpreter=sys.executable):
    log = profile_command(interpreter, "-c", script)
    assert log.stderr == ""
    return log


def test_trace_contains_every_counted_transfer():
    log = record_trace(*make_hdf5_command("chunked_dataset"))
    hdf5_events = [event for event in export_trace_events(log) if event["layer"] == "HDF5"]
    for operation, counter in (("read", "H5D_BYTES_READ"), ("write", "H5D_BYTES_WRITTEN")):
        sizes = [event["bytes"] for event in hdf5_events if event["operation"] == operation]
        assert 100 in sizes, "the direct chunk transfer has 100 bytes"
        assert sum(sizes) == ParsedLog(log).sum_counter("a.h5:/x", counter)


@for_each_hdf5
@pytest.mark.parametrize(
    "case",
    [
        "selection_types",
        "selection_changes",
        "dataset_names",
        "chunked_dataset",
        "error_reporting",
        "id_lifetimes",
    ],
)
def test_counters_match_expected_values(prefix, case):
    log = profile_command(*make_hdf5_command(case, prefix))
    log.assert_counters(log.stdout)
    assert log.stderr == ""


@for_each_hdf5
def test_prototypes_and_constants_match_hdf5_h(prefix):
    """Compiles the wrappers after hdf5.h, with a static assertion for each prototype that both declare."""
    module_directory = SOURCE / "darshan-runtime/modules/hdf5"
    wrapper_sources = [*sorted(module_directory.glob("*-calls.c")), module_directory / "selections.c"]
    prologue = (
        "#include <hdf5.h>\n#undef H5Dread_chunk\n#define H5_SIZE_TYPE hsize_t\n#define H5_SIGNED_SIZE_TYPE hssize_t\n"
        + "".join(f'#include "{source}"\n' for source in wrapper_sources)
        + "#define DECLARE_TYPE(type, name, parameters, reason) typedef type drt_type_##name parameters;\n"
        + "H5_PUBLIC_QUERIES(DECLARE_TYPE)\n"
    )
    compiler = [
        "mpicc",
        *C_FLAGS,
        *(flag for flag in get_hdf5_flags(prefix) if flag.startswith("-I")),
        "-xc",
        "-",
    ]
    header_names = set(
        re.findall(r"\b(H5\w+)\(", run_command(*compiler, "-E", input="#include <hdf5.h>").stdout)
    )
    names = (
        set(re.findall(r"drt_type_(H5\w+)", run_command(*compiler, "-E", input=prologue).stdout))
        & header_names
    )
    names -= {"H5Oopen_by_token"}  # Its parameter is a structure of hdf5.h.
    assert len(names) > 50
    conditions = [
        f"__builtin_types_compatible_p(drt_type_{name}, __typeof__({name}))" for name in sorted(names)
    ]
    conditions += [f"(long){constant} == (long){expected}" for constant, expected in ABI_CONSTANTS]
    assertions = "".join(f'_Static_assert({condition}, "{condition}");\n' for condition in conditions)
    run_command(*compiler, "-fsyntax-only", input=prologue + assertions)


@pytest.mark.parametrize("io_component", ["ompio", "romio321"])
def test_mpiio_and_posix_io_is_attributed_to_hdf5_layer(io_component):
    log = profile_command(
        *make_launcher_command("openmpi", 2),
        *make_hdf5_command("parallel_write"),
        env={"OMPI_MCA_io": io_component},
    )
    log.assert_counters(log.stdout)
    (layer,) = (record for key, record in log.records.items() if key[0] == "LAYER_HDF5")
    assert layer["LAYER_MPIIO_BYTES_WRITTEN"] == log.sum_counter("a.h5", "MPIIO_BYTES_WRITTEN")
    assert layer["LAYER_MPIIO_BYTES_WRITTEN"] > 2400, "HDF5 writes metadata in addition to the dataset"
    assert layer["LAYER_POSIX_BYTES_WRITTEN"] == log.get_bytes_written("a.h5")
    assert layer["LAYER_F_TIME"] == pytest.approx(
        layer["LAYER_F_OWN_TIME"] + layer["LAYER_F_MPIIO_TIME"], abs=1e-3
    )
    (file_id,) = (int(key[3]) for key in log.records if key[0] == "H5F")
    assert log.get_values("a.h5:/x", "H5D_FILE_REC_ID") == [file_id]


def test_dataset_records_are_aggregated_when_memory_is_full():
    log = profile_command(*make_hdf5_command("many_datasets"), env={"DARSHAN_MODMEM": 1})
    log.assert_counters(log.stdout)
    assert "a.h5:/<other files>" in log.get_names("H5D")
    assert [name for name in log.get_names("H5D") if "unnamed" in name] == []


@pytest.mark.parametrize("options", [[], ["--static"]])
def test_counters_of_linked_program(options):
    flags = get_hdf5_flags()
    if options:
        flags.remove("-lhdf5")
        flags += ["-l:libhdf5.a", "-l:libcurl.so.4", "-l:libcrypto.so.3", "-l:libsz.so.2", "-lz", "-lm"]
    run_command(
        DARSHAN,
        "cc",
        *options,
        "--",
        "mpicc",
        *C_FLAGS,
        SOURCE / "darshan-test" / JOBS_SOURCE,
        *flags,
        "-o",
        "app",
    )
    for case in ("selection_types", "dataset_names", "chunked_dataset", "error_reporting"):
        result = run_command(
            "./app", case, env={"DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGFILE": f"{case}.darshan"}
        )
        ParsedLog(f"{case}.darshan").assert_counters(result.stdout)


FORKED_READERS_SCRIPT = """
import h5py, multiprocessing, numpy
with h5py.File("a.h5", "w") as f:
    f["g/x"] = numpy.ones((100, 10))
    f.create_dataset("packed", data=numpy.ones(1000, "i4"), chunks=(100,), compression="gzip").attrs["a"] = 1
rows = h5py.File("a.h5")["g/x"]
def sum_row(index):
    return rows[index].sum()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert sum(pool.map(sum_row, range(100))) == 1000
"""


@pytest.mark.parametrize(
    "interpreter",
    [
        pytest.param(SYSTEM_PYTHON, id="debian"),
        pytest.param(sys.executable, id="wheel", marks=pytest.mark.requires("python:h5py")),
    ],
)
def test_h5py_reads_in_forked_workers_are_counted(interpreter):
    log = profile_python(FORKED_READERS_SCRIPT, interpreter)
    assert log.get_names("H5D") == {"a.h5:/g/x", "a.h5:/packed"}
    assert log.sum_counter("a.h5:/g/x", "H5D_BYTES_WRITTEN") == 8000
    assert log.sum_counter("a.h5:/g/x", "H5D_BYTES_READ") == 8000
    assert log.sum_counter("a.h5:/packed", "H5D_CHUNK_SIZE_D1") == 100
    assert log.sum_counter("a.h5", "LAYER_POSIX_BYTES_WRITTEN") == log.get_bytes_written("a.h5")
    assert log.sum_counter("a.h5", "H5F_F_CLOSE_END_TIMESTAMP") > 0


@pytest.mark.requires("python:h5py", "python:netCDF4", "python:tables")
def test_wheels_use_separate_libraries_in_one_process():
    """Each library reads a file that another one wrote, so it alone provides the dataset's properties."""
    log = profile_python("""
import h5py, netCDF4, tables
a, b, c = h5py.File("a.h5", "w"), netCDF4.Dataset("b.h5", "w"), tables.open_file("c.h5", "w")
b.createDimension("row", 50), b.createDimension("column", 2)
datasets = [a.create_dataset("x", (50, 2), "i2", chunks=(5, 2)),
            b.createVariable("x", "f8", ("row", "column"), chunksizes=(10, 2)),
            c.create_carray("/", "x", tables.Int32Atom(), (50, 2), chunkshape=(25, 2))]
for row in range(50):
    for dataset in datasets:
        dataset[row] = row
a.close(), b.close(), c.close()
assert h5py.File("b.h5")["x"][:].sum() == 2450
assert netCDF4.Dataset("c.h5")["x"][:].sum() == 2450
with tables.open_file("a.h5") as a:
    assert a.root.x[:].sum() == 2450
""")
    for name, element_size, chunk_rows in (("a", 2, 5), ("b", 8, 10), ("c", 4, 25)):
        log.assert_counters(f"""{name}.h5:/x H5D_BYTES_READ {100 * element_size}
            {name}.h5:/x H5D_BYTES_WRITTEN {100 * element_size}
            {name}.h5:/x H5D_DATASPACE_NPOINTS 100
            {name}.h5:/x H5D_CHUNK_SIZE_D1 2
            {name}.h5:/x H5D_CHUNK_SIZE_D2 {chunk_rows}
            {name}.h5:/x H5D_CHUNK_SIZE_D3 0""")


@pytest.mark.requires("python:h5py")
def test_async_and_multi_dataset_calls_are_counted():
    log = profile_python("""
import ctypes, h5py, numpy
from ctypes import c_int64 as hid_t
library = ctypes.CDLL(h5py.h5.__file__)
def call_hdf5(name, *arguments):
    function = getattr(library, name)
    function.restype = hid_t if "create" in name or "open" in name else ctypes.c_int
    if name.endswith("_async"):
        arguments = (b"file", b"function", 1, *arguments, 0)
    result = function(*(hid_t(value) if isinstance(value, int) else value for value in arguments))
    assert result >= 0, name
    return result
space, data, type_id = h5py.h5s.create_simple((10,)), (hid_t * 10)(), h5py.h5t.NATIVE_INT64.id
file = call_hdf5("H5Fcreate_async", b"a.h5", 2, 0, 0)
x, y = (call_hdf5("H5Dcreate_async", file, name, type_id, space.id, 0, 0, 0) for name in (b"x", b"y"))
Pair = hid_t * 2
multi_arguments = 2, Pair(x, y), Pair(type_id, type_id), Pair(), Pair(), 0, Pair(*[ctypes.addressof(data)] * 2)
for transfer in ("H5Dwrite", "H5Dread"):
    call_hdf5(transfer + "_async", x, type_id, 0, 0, 0, data)
    call_hdf5(transfer + "_multi", *multi_arguments)
    call_hdf5(transfer + "_multi_async", *multi_arguments)
call_hdf5("H5Dclose_async", x)
call_hdf5("H5Oclose_async", y)
call_hdf5("H5Fflush_async", file, 0)
call_hdf5("H5Fclose_async", file)
file = call_hdf5("H5Fopen_async", b"a.h5", 0, 0)
call_hdf5("H5Dopen_async", file, b"x", 0)
call_hdf5("H5Oopen_async", file, b"x", 0)
""")
    log.assert_counters("""a.h5:/x H5D_BYTES_WRITTEN 240
        a.h5:/x H5D_READS 3
        a.h5:/y H5D_BYTES_READ 160
        a.h5:/x H5D_OPENS 3
        a.h5 H5F_OPENS 2
        a.h5 H5F_FLUSHES 1
        a.h5 LAYER_CALLS 16""")


def test_two_libraries_with_versioned_symbols_in_global_scope():
    compile_plugin("a", "libhdf5_serial.so.103")
    compile_plugin("b", "libhdf5_openmpi.so.103")
    Path("main.c").write_text("""int main(void) {
        return a_set_up_file("a.h5", 10) || b_set_up_file("b.h5", 20) || a_write_dataset() || b_write_dataset() ||
               a_close_file() || b_close_file();
    }""")
    run_command("cc", "-w", "main.c", "-L.", "-la", "-lb", "-Wl,-rpath,$ORIGIN")
    log = profile_command("./a.out")
    assert [log.sum_counter(f"{name}.h5:/x", "H5D_BYTES_WRITTEN") for name in "ab"] == [40, 80]


@pytest.mark.requires("python:h5py", "python:netCDF4")
@pytest.mark.parametrize("binding_flag", ["-Wl,-z,now", "-Wl,-z,lazy", "-fno-plt"])
def test_tail_calls_reach_the_library_of_each_plugin(binding_flag):
    """The two libraries issue the same ids, and after a tail call the return address is in neither plugin."""
    compile_plugin("a", find_bundled_hdf5("h5py"), binding_flag)
    compile_plugin("b", find_bundled_hdf5("netCDF4"), binding_flag)
    log = profile_python("""
import ctypes
a, b = ctypes.CDLL("./liba.so"), ctypes.CDLL("./libb.so")
a.a_create_hdf5_file.restype = b.b_create_hdf5_file.restype = ctypes.c_int64
files = [ctypes.c_int64(file) for file in (a.a_create_hdf5_file(b"a.h5"), b.b_create_hdf5_file(b"b.h5"))]
assert a.a_create_dataset(files[0], 10) == 0
assert b.b_create_dataset(files[1], 20) == 0
for function in a.a_write_dataset, a.a_write_dataset, b.b_write_dataset, a.a_close_file, b.b_close_file:
    assert function() == 0
""")
    assert [log.sum_counter(f"{name}.h5:/x", "H5D_WRITES") for name in "ab"] == [2, 1]


@pytest.mark.requires("python:h5py")
def test_plugin_loaded_after_dlclose_of_another_uses_its_own_library():
    compile_plugin("a", "libhdf5_serial.so.103")
    compile_plugin("b", find_bundled_hdf5("h5py"))
    log = profile_python("""
import ctypes, _ctypes
for name in "abab":
    plugin = ctypes.CDLL(f"./lib{name}.so")
    assert plugin[name + "_set_up_file"](name.encode(), 10) == 0
    assert plugin[name + "_write_dataset"]() == 0
    assert plugin[name + "_close_file"]() == 0
    _ctypes.dlclose(plugin._handle)
""")
    assert log.get_values("[ab]:/x", "H5D_WRITES") == [2, 2]


# Writes a dataset through each library in sys.argv, and prints whether its H5Dwrite has been redirected.
LIBRARY_COPIES_SCRIPT = """
import ctypes, sys
from ctypes import c_int64 as hid_t
runtime_ranges = [[int(address, 16) for address in line.split()[0].split("-")]
                  for line in open("/proc/self/maps") if "libdarshan.so" in line]
for path in sys.argv[1:]:
    h5 = ctypes.CDLL(path)
    h5.H5Fcreate.restype = h5.H5Screate_simple.restype = h5.H5Dcreate2.restype = hid_t
    h5.H5open()
    default, type_id = hid_t(0), hid_t.in_dll(h5, "H5T_NATIVE_INT_g")
    file = hid_t(h5.H5Fcreate(path.encode() + b".h5", 2, default, default))
    space = hid_t(h5.H5Screate_simple(1, (hid_t * 1)(10), None))
    dataset = hid_t(h5.H5Dcreate2(file, b"x", type_id, space, default, default, default))
    assert h5.H5Dwrite(dataset, type_id, default, default, default, bytes(40)) == 0
    address = ctypes.cast(h5.H5Dwrite, ctypes.c_void_p).value
    print(any(start <= address < end for start, end in runtime_ranges))
"""


def profile_library_copies(versions):
    """Loads a copy of Debian's library for each of `versions`, which replaces the version that it states."""
    path = run_command("cc", "-print-file-name=libhdf5_serial.so.103").stdout.strip()
    contents = Path(path).read_bytes()
    for index, version in enumerate(versions):
        text = rb"(?<=HDF5 library version: )1\.10\.\d"
        Path(f"copy{index}").write_bytes(re.sub(text, version.encode().ljust(6), contents))
    names = [f"./copy{index}" for index in range(len(versions))]
    return profile_command(sys.executable, "-c", LIBRARY_COPIES_SCRIPT, *names)


def test_libraries_beyond_the_sixth_are_not_redirected():
    log = profile_library_copies(["1.10.8"] * 7)
    assert log.stdout.split() == ["True"] * 6 + ["False"]
    assert log.get_names("H5D") == {f"copy{index}.h5:/x" for index in range(6)}
    assert log.get_values(".*", "H5D_BYTES_WRITTEN") == [40] * 6


def test_only_known_versions_are_redirected():
    """A later release of version 2 has the same public interface, but its structures are not read."""
    log = profile_library_copies(["1.8.23", "1.13.0", "3.0.0", "none", "2.99.0"])
    assert log.stdout.split() == ["False"] * 4 + ["True"]
    assert log.get_names("H5D") == {"copy4.h5:/x"}
    log.assert_counters("copy4.h5:/x H5D_BYTES_WRITTEN 40\ncopy4.h5:/x H5D_CHUNK_SIZE_D1 -1")


@pytest.mark.parametrize("variables", ["", 'char H5_lib_vers_info_g[] = "HDF5 library version: 1.14.6";'])
def test_calls_of_stub_library_are_not_counted(variables):
    Path("mock.c").write_text(variables + "long H5Fopen(char *name) { return *name; }")
    Path("main.c").write_text('long H5Fopen(char *); int main(void) { return H5Fopen("*"); }')
    run_command("cc", "-shared", "-fPIC", "mock.c", "-o", "libmock.so")
    run_command("cc", "main.c", "-L.", "-lmock", "-Wl,-rpath,$ORIGIN")
    log = profile_command("./a.out", status=ord("*"))
    assert log.get_names("H5F") == set()
    assert log.stderr == ""


def test_dataset_bytes_of_h5repack():
    run_command(*make_hdf5_command("selection_types"))
    log = profile_command("h5repack", "-f", "GZIP=1", "a.h5", "b.h5")
    assert log.sum_counter("a.h5:/x", "H5D_BYTES_READ") == 2400
    assert log.sum_counter("b.h5:/x", "H5D_BYTES_WRITTEN") == 2400
