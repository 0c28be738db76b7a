"""The runtime instruments only the libraries that it recognises, and leaves all other functions untouched."""

from pathlib import Path

import pytest
from harness import DARSHAN, PRELOAD_LIBRARY, SOURCE, compile_program, run_command
from jobs import (
    MPI_IMPLEMENTATIONS,
    make_launcher_command,
    make_preload_prefix,
    profile_command,
    read_site_logs,
)

PROGRAMS = "programs/recognition"
LOAD_MODES = ["linked", "linked-now", "lazy", "now", "deepbind", "reload"]


def compile_library(name, *flags, compiler="cc"):
    return compile_program(
        f"{PROGRAMS}/{name}.c", "-shared", "-fPIC", "-Wl,--no-as-needed", *flags, compiler=compiler
    )


def make_plugin_command(mode, *plugins):
    """Returns a command that runs `plugins`, which are linked with the program or loaded by dlopen."""
    if not mode.startswith("linked"):
        return [compile_program(f"{PROGRAMS}/load-plugins.c"), mode, *plugins]
    program = compile_program(f"{PROGRAMS}/run-plugin.c", "-Wl,--no-as-needed", *plugins)
    return ["env", "LD_BIND_NOW=1", program] if mode == "linked-now" else [program]


def assert_output_is_unchanged(*command):
    """Runs `command` without the profiler, with the profiler disabled, and profiled. Returns the log."""
    expected = run_command(*command).stdout
    assert expected
    assert run_command(*make_preload_prefix(DARSHAN_DISABLE=1), *command).stdout == expected
    log = profile_command(*command)
    assert log.stdout == expected
    return log


def list_defined_symbols(library):
    lines = run_command("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


def test_only_names_of_glibc_are_exported():
    glibc_symbols = set()
    for name in "libc.so.6", "librt.so.1":
        glibc_symbols |= list_defined_symbols(run_command("cc", f"-print-file-name={name}").stdout.strip())
    other_symbols = list_defined_symbols(PRELOAD_LIBRARY) - glibc_symbols
    assert {name for name in other_symbols if not name.startswith("__isoc23_")} == {
        "__asan_default_options",
        "__gmon_start__",
        "__lsan_default_options",
    }


@pytest.mark.parametrize("mode", ["linked", "now"])
def test_absent_library_stays_undefined_for_weak_references_and_dlsym(mode):
    log = assert_output_is_unchanged(*make_plugin_command(mode, compile_library("probe-symbols")))
    assert set(log.stdout.split()[1::3]) == {"0"}


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
@pytest.mark.parametrize("mode", ["linked", "linked-now"])
def test_namesakes_of_libc_functions_get_their_arguments(mode, hash_style):
    library = compile_library("namesakes", f"-Wl,--hash-style={hash_style}")
    plugin = compile_library("namesakes", "-DCALLER", library)
    log = assert_output_is_unchanged(*make_plugin_command(mode, plugin, library))
    assert log.stdout == "4 2 x\n6 36\n"


@pytest.mark.parametrize("mode", LOAD_MODES)
def test_versioned_namesakes_after_libc_get_their_arguments(mode):
    library = compile_library("namesakes", "-Wl,--default-symver,-soname,libnamesakes.so")
    Path("libnamesakes.so").symlink_to(library)
    plugin = compile_library("namesakes", "-DCALLER", library, f"-Wl,-rpath,{Path.cwd()}")
    log = assert_output_is_unchanged(*make_plugin_command(mode, plugin))
    assert log.stdout == "4 2 x\n6 36\n"


@pytest.mark.parametrize("flags", [(), ("-pg",)], ids=["plain", "gprof"])
def test_library_variable_with_a_libc_name_keeps_its_value(flags):
    library = compile_library("namesake-variables")
    program = compile_program(f"{PROGRAMS}/namesake-variables.c", "-DPROGRAM", *flags, library)
    assert assert_output_is_unchanged(program).stdout == "3.5 7\n"


@pytest.mark.parametrize("function", ["__asan_default_options", "__lsan_default_options"])
def test_program_with_address_sanitizer_can_define_its_options(function):
    Path("options.c").write_text(f'const char *{function}(void) {{ return "detect_leaks=0"; }}')
    sources = [SOURCE / "darshan-test" / PROGRAMS / f"{name}.c" for name in ("write-file", "run-plugin")]
    run_command("gcc", "-fsanitize=address", *sources, "options.c", "-o", "sanitized")
    assert assert_output_is_unchanged("./sanitized").get_bytes_written("out") == 100


@pytest.mark.parametrize("flags", [(), ("-DREPLACE_DLSYM",)], ids=["next-definition", "replaced-dlsym"])
@pytest.mark.parametrize("position", ["linked", "preloaded-first", "preloaded-last"])
def test_other_interposer_and_the_runtime_both_see_calls(position, flags):
    tool = compile_library("interposer", *flags)
    command = make_plugin_command("linked", compile_library("write-file"), *[tool] * (position == "linked"))
    before, after = [tool] * (position == "preloaded-first"), [tool] * (position == "preloaded-last")
    expected = run_command("env", f"LD_PRELOAD={':'.join(map(str, before + after))}", *command).stdout
    assert "tool: write" in expected
    preload = ":".join(map(str, [*before, PRELOAD_LIBRARY, *after]))
    result = run_command(*make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, LD_PRELOAD=preload), *command)
    assert result.stdout == expected
    (log,) = read_site_logs()
    assert log.get_bytes_written("out") == 100


@pytest.mark.parametrize("soname", ["liburing.so.1", "liburing.so.3", "libother.so.2"])
def test_unknown_liburing_is_not_inspected(soname):
    library = compile_library("old-liburing", f"-Wl,-soname,{soname}")
    Path(soname).symlink_to(library)
    flags = ["-DCALLER", library, f"-Wl,-rpath,{Path.cwd()}"]
    assert_output_is_unchanged(*make_plugin_command("lazy", compile_library("old-liburing", *flags)))
    sources = [SOURCE / "darshan-test" / PROGRAMS / f"{name}.c" for name in ("old-liburing", "run-plugin")]
    run_command(DARSHAN, "cc", "--static", "--", "cc", *sources, *flags, "-o", "linked")
    assert run_command("./linked").stdout == "8\n"


def compile_mpi_plugin(mpi, *flags):
    return compile_library("mpi-plugin", f'-DNAME="{mpi}.dat"', *flags, compiler=f"mpicc.{mpi}")


@pytest.mark.parametrize(
    ("mode", "flags"),
    [*((mode, ()) for mode in LOAD_MODES), ("linked", ("-DIN_CONSTRUCTOR",)), ("now", ("-DIN_CONSTRUCTOR",))],
)
def test_mpi_library_is_counted_however_it_is_loaded(mode, flags):
    command = make_plugin_command(mode, compile_mpi_plugin("mpich", *flags))
    run_command(*make_launcher_command("mpich", 2), *make_preload_prefix(), *command)
    (log,) = read_site_logs()
    assert log.sum_counter("mpich.dat", "MPIIO_BYTES_WRITTEN") == 200


def test_program_built_for_gprof_is_counted_and_writes_its_profile():
    program = compile_program(f"{PROGRAMS}/load-plugins.c", "-pg", "-rdynamic")
    log = profile_command(program, "lazy", compile_mpi_plugin("mpich"))
    assert log.sum_counter("mpich.dat", "MPIIO_BYTES_WRITTEN") == 100
    assert Path("gmon.out").stat().st_size > 0


@pytest.mark.parametrize("order", [MPI_IMPLEMENTATIONS, MPI_IMPLEMENTATIONS[::-1]], ids="-".join)
def test_two_private_mpi_libraries_both_work(order):
    log = assert_output_is_unchanged(*make_plugin_command("deepbind", *map(compile_mpi_plugin, order)))
    assert log.sum_counter(f"{order[0]}.dat", "MPIIO_BYTES_WRITTEN") == 100


def test_mpi_stub_is_not_mistaken_for_an_implementation_that_is_loaded_too():
    stub = compile_library("mpi-layer")
    plugins = compile_library("mpi-layer", "-DCALLER", stub), stub, compile_mpi_plugin("openmpi", "-DUNUSED")
    log = assert_output_is_unchanged(*make_plugin_command("linked", *plugins))
    assert log.get_bytes_written("out") == 100


def test_standard_mpi_abi_is_not_mistaken_for_the_native_interface():
    library = compile_library("mpi-layer", "-DWITH_NATIVE_SYMBOLS", "-Wl,-soname,libmpi_abi.so.1")
    Path("libmpi_abi.so.1").symlink_to(library)
    plugin = compile_library("mpi-layer", "-DCALLER", library, f"-Wl,-rpath,{Path.cwd()}")
    log = assert_output_is_unchanged(*make_plugin_command("now", plugin))
    assert log.get_bytes_written("out") == 100


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_ranks_below_a_translation_layer_write_one_log(mpi):
    layer = compile_library("mpi-layer", f'-DBACKEND="{compile_mpi_plugin(mpi)}"')
    command = make_plugin_command("linked", compile_library("mpi-layer", "-DCALLER", layer))
    result = run_command(*make_launcher_command(mpi, 2), *make_preload_prefix(), *command)
    assert result.stdout == "6\n6\n"
    (log,) = read_site_logs()
    assert log.header["nprocs"] == "2"
    assert log.get_bytes_written("out") == 200
