"""The counters are the same whether the profiler is preloaded, linked dynamically or linked with --wrap."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import C_FLAGS, DARSHAN, LIBDIR, PREFIX, PRELOAD_LIBRARY, SOURCE, run_command
from jobs import MPI_IMPLEMENTATIONS, profile_command
from linking import (
    C_PROGRAM,
    FORTRAN_PROGRAM,
    assert_mpi_app_is_profiled,
    collect_data_counters,
    get_needed_libraries,
)

PROGRAM_DIRECTORY = SOURCE / "darshan-test/programs"
DARSHAN_CC = [DARSHAN, "cc", "--"]
# The serial compiler, the MPI compiler wrapper and the source file.
LANGUAGES = {
    "c": ("gcc", "mpicc", C_PROGRAM),
    "c++": ("g++", "mpicxx", C_PROGRAM),
    "fortran": ("gfortran", "mpif90", FORTRAN_PROGRAM),
}
PROFILE_DIRECTORY = PREFIX / "share/mpi-profile"


def get_config_flags(*options):
    return run_command(PREFIX / "bin/darshan-config", *options).stdout.split()


def collect_preloaded_counters(*command):
    values = collect_data_counters(*command, env={"LD_PRELOAD": PRELOAD_LIBRARY})
    assert values["POSIX", "posix.dat"]["POSIX_BYTES_WRITTEN"] == 10000
    return values


def make_static_mpich_flags():
    """Returns the flags for a static link with Debian's libmpich.a.

    Debian has no static libudev, so its functions are replaced by ones that fail, which hwloc tolerates.
    """
    functions = [
        "new",
        "unref",
        "device_unref",
        "device_get_property_value",
        "device_new_from_subsystem_sysname",
    ]
    Path("udev.c").write_text("".join(f"void *udev_{name}(void) {{ return 0; }}\n" for name in functions))
    run_command("gcc", "-c", "udev.c")
    ucx_flags = run_command("pkg-config", "--static", "--libs", "ucx").stdout.split()
    return ["-static", "-s", "udev.o", "-lhwloc", *ucx_flags, "-lnuma"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_serial_program_has_the_same_counters_in_every_link_mode(language, state_directory):
    compiler, _, source = LANGUAGES[language]
    run_command(compiler, "-O2", "-c", source, "-o", "app.o")
    run_command(compiler, "app.o", "-o", "plain")
    expected = collect_preloaded_counters("./plain")
    for options in ([], ["-static"], ["-static-pie"]):
        assert not run_command(*DARSHAN_CC, compiler, *options, "app.o", "-o", "app").stderr
        assert ("libdarshan.so.0" in get_needed_libraries("app")) == (not options)
        assert collect_data_counters("./app") == expected
        assert collect_data_counters("./app", uses_darshan_run=True) == expected
    assert not list(state_directory.glob("*/*-*"))


@pytest.mark.parametrize(
    "options", ["-fuse-ld=gold", "-fuse-ld=lld", "-flto -O2", "-Wl,--gc-sections -O2 -D_FORTIFY_SOURCE=2"]
)
def test_other_linkers_and_link_options(options):
    run_command("gcc", *options.split(), C_PROGRAM, "-o", "plain")
    expected = collect_preloaded_counters("./plain")
    for static_flags in ([], ["-static"]):
        inputs = ["-Wl,--start-group", C_PROGRAM, "-Wl,--end-group"]
        run_command(*DARSHAN_CC, "gcc", *options.split(), *static_flags, *inputs, "-o", "app")
        assert collect_data_counters("./app") == expected


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_mpi_program_has_the_same_counters_linked_and_preloaded(mpi, language):
    _, wrapper, source = LANGUAGES[language]
    compiler, command = f"{wrapper}.{mpi}", [f"mpiexec.{mpi}", "-n", "2", "./app"]
    run_command(compiler, "-DUSE_MPI", "-c", source, "-o", "app.o")
    run_command(compiler, "app.o", "-o", "app")
    plain_libraries, expected = get_needed_libraries("app"), collect_preloaded_counters(*command)
    assert expected["MPI-IO", "mpi.dat"]["MPIIO_BYTES_WRITTEN"] == 2000
    run_command(*DARSHAN_CC, compiler, "app.o", "-o", "app")
    assert get_needed_libraries("app") == ["libdarshan.so.0", *plain_libraries]
    assert collect_data_counters(*command) == expected
    # Each process has two copies of the profiler: the static one and the preloaded one.
    run_command(DARSHAN, "cc", "--static", "--", compiler, "app.o", "-o", "app")
    assert collect_data_counters(*command, uses_darshan_run=True) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_fully_static_mpi_program_has_the_same_counters(language):
    _, wrapper, source = LANGUAGES[language]
    compiler, command = f"{wrapper}.mpich", ["mpiexec.mpich", "-n", "2", "./app"]
    run_command(compiler, "-DUSE_MPI", "-c", source, "-o", "app.o")
    run_command(compiler, "app.o", "-o", "app")
    expected = collect_preloaded_counters(*command)
    run_command(*DARSHAN_CC, compiler, "app.o", *make_static_mpich_flags(), "-o", "app")
    assert not get_needed_libraries("app")
    assert collect_data_counters(*command) == expected
    assert collect_data_counters(*command, uses_darshan_run=True) == expected


def test_static_profiler_in_a_dynamically_linked_program():
    run_command(DARSHAN, "cc", "--static", "--", "mpicc", "-DUSE_MPI", C_PROGRAM, "-o", "app")
    assert "libdarshan.so.0" not in get_needed_libraries("app")
    assert_mpi_app_is_profiled()
    assert_mpi_app_is_profiled(env={"LD_PRELOAD": PRELOAD_LIBRARY})
    run_command(*DARSHAN_CC, "mpicc.mpich", "-static-mpi", "-s", "-DUSE_MPI", C_PROGRAM, "-o", "app")
    assert_mpi_app_is_profiled(launcher="mpiexec.mpich")
    assert_mpi_app_is_profiled(launcher="mpiexec.mpich", env={"LD_PRELOAD": PRELOAD_LIBRARY})
    values = collect_data_counters("mpiexec.mpich", "-n", "2", "./app", uses_darshan_run=True)
    assert values["POSIX", "posix.dat"]["POSIX_BYTES_WRITTEN"] == 10000


def test_hdf5_and_pnetcdf_have_the_same_counters_in_every_link_mode():
    command, source = ["mpiexec", "-n", "1", "./app"], PROGRAM_DIRECTORY / "linked-libraries.c"
    hdf5_flags = run_command("pkg-config", "--cflags", "--libs-only-L", "hdf5-openmpi").stdout.split()
    link_command = ["mpicc", source, *hdf5_flags, "-lhdf5", "-lpnetcdf", "-o", "app"]
    run_command(*link_command)
    expected = collect_data_counters(*command, env={"LD_PRELOAD": PRELOAD_LIBRARY})
    assert {"H5D", "PNETCDF_VAR"} <= {module for module, _ in expected}
    run_command(*DARSHAN_CC, *link_command)
    assert collect_data_counters(*command) == expected
    archives = ["-l:libhdf5.a", "-l:libpnetcdf.a", "-lsz", "-lz", "-lcurl", "-lcrypto", "-lm"]
    run_command(DARSHAN, "cc", "--static", "--", "mpicc", source, *hdf5_flags, *archives, "-o", "app")
    # MPI is a shared library, so --wrap does not intercept the POSIX calls that it makes.
    del expected["POSIX", "netcdf.dat"]
    assert collect_data_counters(*command) == expected


@pytest.mark.parametrize("interface", ["posix", "stdio"])
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]])
def test_every_call_is_counted_in_a_static_program(interface, flags):
    source = PROGRAM_DIRECTORY / f"{interface}-calls.c"
    run_command(*DARSHAN_CC, "gcc", "-static", "-DFULLY_STATIC", *C_FLAGS, *flags, source, "-laio", "-luring")
    log = profile_command("./a.out")
    log.assert_counters(log.stdout)


@pytest.mark.parametrize("interface", ["posix", "stdio"])
def test_every_call_is_counted_with_the_fixed_static_flags(interface):
    source = PROGRAM_DIRECTORY / f"{interface}-calls.c"
    libraries = [
        *get_config_flags("--pre-ld-flags"),
        "-laio",
        "-luring",
        *get_config_flags("--post-ld-flags"),
    ]
    run_command("gcc", "-static", "-DFULLY_STATIC", *C_FLAGS, source, *libraries)
    log = profile_command("./a.out")
    log.assert_counters(log.stdout)


@pytest.mark.parametrize("interface", ["posix", "stdio"])
def test_every_call_is_counted_in_a_dynamically_linked_program(interface):
    run_command(*DARSHAN_CC, "gcc", *C_FLAGS, PROGRAM_DIRECTORY / f"{interface}-calls.c", "-laio", "-luring")
    log = profile_command("env", "-u", "LD_PRELOAD", "./a.out")
    log.assert_counters(log.stdout)


def test_wrap_function_of_the_program_takes_precedence():
    Path("mock.c").write_text(
        "int fsync(int); int __wrap_fsync(int fd) { return fd; } int main(void) { return fsync(7); }"
    )
    run_command(*DARSHAN_CC, "gcc", "-static", "-Wl,--wrap=fsync", "mock.c")
    run_command("./a.out", status=7)


def test_static_library_defines_only_prefixed_symbols():
    names = run_command("nm", "-g", "--defined-only", "-j", LIBDIR / "libdarshan.a").stdout.split()
    assert "__wrap_open" in names
    assert [name for name in names if not re.match(r"drt_|dlog_|__wrap_|.*:$", name)] == []


@pytest.mark.parametrize(
    "arguments, added_flag",
    [
        *(
            (f"{option} a.c", None)
            for option in ["-c", "-S", "-E", "-MM", "-shared", "-r", "-m32", "-nostdlib", "-fsyntax-only"]
        ),
        *((words, None) for words in ("", "-v", "--version", "-print-file-name=libc.a", "-v -o out -I dir")),
        *(
            (words, None)
            for words in ("a.h -o a.gch", "-x c++-header all", "a.o -Wl,-z,now,-shared", "@shared")
        ),
        ("a.o -Xlinker -shared", None),
        *((words, "-ldarshan-stub") for words in ("a.c", "-MD -MF a.d a.c", "-xc -", "-lapp", "@objects")),
        *((words, "-ldarshan-stub") for words in ("a.o -static-libgcc", "a.o -o -c", "a.o -shared-libgcc")),
        *((words, "darshan-ld-opts") for words in ("a.o -static", "--static a.o", "@static a.o")),
    ],
)
def test_flags_are_added_only_when_an_executable_is_linked(arguments, added_flag):
    Path("shared").write_text('a.o\r\n"-shared"\r\n')
    Path("objects").write_text("a.o b.o @objects")
    Path("static").write_text("-static")
    Path("compiler").write_text('#!/bin/sh\nfor word; do echo "$word"; done\nexit 3\n')
    Path("compiler").chmod(0o755)
    received = run_command(*DARSHAN_CC, "./compiler", *arguments.split(), status=3).stdout
    if added_flag:
        assert added_flag in received
    else:
        assert received.split() == arguments.split()
    # A nested darshan cc must not add the flags again.
    assert run_command(*DARSHAN_CC, "./compiler", *received.split(), status=3).stdout == received


def test_configure_probes_for_missing_functions_fail():
    for function, options in (("MPI_Init", []), ("MPI_Init", ["-static"]), ("io_submit", ["-static"])):
        Path("probe.c").write_text(f"char {function}(); int main(void) {{ return {function}(); }}")
        assert function in run_command(*DARSHAN_CC, "gcc", *options, "probe.c", status=1).stderr


def test_darshan_cc_reports_invalid_arguments():
    assert "cannot run no-such-cc" in run_command(*DARSHAN_CC, "no-such-cc", "a.c", status=127).stderr
    assert "expected a compiler" in run_command(DARSHAN, "cc", status=2).stderr
    Path("mpicc").write_text("not a wrapper")
    assert (
        "is not a Darshan compiler wrapper"
        in run_command(DARSHAN, "cc", "--stand-ins", ".", "mpicc", status=1).stderr
    )
    assert Path("mpicc").read_text() == "not a wrapper"
    assert "No such file" in run_command(DARSHAN, "cc", "--stand-ins", "bin", "/no/such/cc", status=1).stderr


@pytest.fixture
def compiler_wrappers(monkeypatch):
    """Puts duplicate directories of wrappers on PATH, one with a quote and a space in its name."""
    directory = Path("it's bin").absolute()
    for _ in range(2):
        run_command(DARSHAN, "cc", "--stand-ins", directory)
    monkeypatch.setenv("PATH", f"{directory}:{directory}/:{PREFIX}/libexec/darshan", prepend=":")


@pytest.mark.requires("mpicc.mpich")
def test_wrappers_use_the_next_mpi_on_path_and_preserve_path(monkeypatch):
    Path("mpich").mkdir()
    for name in ("mpicc", "mpiexec"):
        Path("mpich", name).symlink_to(shutil.which(f"{name}.mpich"))
    Path("mpich/hydra_pmi_proxy").symlink_to(shutil.which("hydra_pmi_proxy"))
    run_command(DARSHAN, "cc", "--stand-ins", "one", "mpicc", "mpiexec", "no-such-cc")
    run_command(DARSHAN, "cc", "--stand-ins", "two")
    path = "".join(f"{Path.cwd()}/{name}:" for name in ("one", "two", "one", "mpich")) + "/usr/bin"
    monkeypatch.setenv("PATH", path)
    run_command("mpicc", "-DUSE_MPI", C_PROGRAM, "-o", "app")
    assert get_needed_libraries("app")[:2] == ["libdarshan.so.0", "libmpich.so.12"]
    assert_mpi_app_is_profiled()
    assert run_command("mpiexec", "-n", "1", "printenv", "PATH").stdout.strip().endswith(path)
    assert "no other no-such-cc" in run_command("no-such-cc", status=127).stderr


@pytest.mark.requires("autoreconf")
def test_autoconf_and_libtool_with_compiler_wrappers(compiler_wrappers):
    Path("configure.ac").write_text(
        """AC_INIT([app], [1])
        AM_INIT_AUTOMAKE([foreign no-dependencies])
        LT_INIT([disable-static])
        AC_CHECK_FUNC([MPI_File_open], [], [AC_MSG_ERROR([MPI_File_open not found])])
        AC_CHECK_FUNC([io_uring_submit], [AC_MSG_ERROR([io_uring_submit found without liburing])])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT"""
    )
    Path("Makefile.am").write_text(
        "lib_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = part.c\n"
        "noinst_PROGRAMS = app\nAM_CFLAGS = -DUSE_MPI\n"
    )
    Path("part.c").write_text("int part;")
    Path("app.c").symlink_to(C_PROGRAM)
    run_command("sh", "-c", "autoreconf -i && ./configure CC=mpicc && make")
    assert "libdarshan.so.0" not in get_needed_libraries(".libs/libpart.so")
    assert_mpi_app_is_profiled()


@pytest.mark.parametrize(
    "option",
    ["-DCMAKE_C_COMPILER=mpicc", "-DCMAKE_C_COMPILER=cc", "mpich"],
    ids=["mpicc_as_compiler", "find_package", "mpich"],
)
@pytest.mark.requires("mpicc.mpich")
def test_cmake_with_compiler_wrappers(compiler_wrappers, option):
    Path("CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.13)
        project(app C)
        find_package(MPI REQUIRED)
        add_executable(app {C_PROGRAM})
        target_compile_definitions(app PRIVATE USE_MPI)
        target_link_libraries(app MPI::MPI_C)"""
    )
    if is_mpich := option == "mpich":
        run_command(DARSHAN, "cc", "--stand-ins", "other", shutil.which("mpicc.mpich"))
        option = f"-DMPI_C_COMPILER={Path.cwd()}/other/mpicc.mpich"
    run_command("cmake", option, ".")
    run_command("make")
    assert_mpi_app_is_profiled(launcher="mpiexec.mpich" if is_mpich else "mpiexec")


@pytest.mark.parametrize("suffix", ["", "-static"])
@pytest.mark.parametrize("language, name", [("c", "cc"), ("c++", "cxx"), ("fortran", "f")])
def test_mpich_profile_files_link_the_profiler(language, name, suffix):
    _, wrapper, source = LANGUAGES[language]
    static_flags = make_static_mpich_flags() if suffix else []
    run_command(
        f"{wrapper}.mpich",
        f"-profile={PROFILE_DIRECTORY}/darshan-{name}{suffix}",
        "-DUSE_MPI",
        source,
        *static_flags,
        "-o",
        "app",
    )
    assert_mpi_app_is_profiled(launcher="mpiexec.mpich")


@pytest.mark.parametrize("language", LANGUAGES)
def test_open_mpi_script_links_the_profiler(language):
    _, wrapper, source = LANGUAGES[language]
    source_command = f". {PROFILE_DIRECTORY}/darshan-open-mpi.sh"
    run_command(
        "sh",
        "-ec",
        f"{source_command}; {source_command}; {wrapper} -DUSE_MPI {shlex.quote(str(source))} -o app",
    )
    assert_mpi_app_is_profiled()


def test_flags_from_pkg_config_and_darshan_config_link_the_profiler():
    def get_pkg_config_flags(*options):
        env = {"PKG_CONFIG_PATH": LIBDIR / "pkgconfig"}
        return run_command("pkg-config", "--libs", *options, "darshan-runtime", env=env).stdout.split()

    assert get_pkg_config_flags() == get_config_flags("--dyn-ld-flags")
    run_command("mpicc", "-DUSE_MPI", C_PROGRAM, *get_pkg_config_flags(), "-o", "app")
    assert_mpi_app_is_profiled()
    run_command("gcc", C_PROGRAM, "-o", "app")
    expected = collect_preloaded_counters("./app")
    for options in (get_pkg_config_flags("--static"), get_config_flags("--pre-ld-flags", "--post-ld-flags")):
        run_command("gcc", "-static", C_PROGRAM, *options, "-o", "app")
        assert collect_data_counters("./app") == expected


def test_darshan_config_prints_the_build_settings():
    output = run_command(
        DARSHAN, "config", "--ldms-mod", "--libdir", "--rdtscp", "--posix-mod", "--version"
    ).stdout
    assert output == f"no\n{LIBDIR}\n\nyes\nDarshan Runtime 3.5.0\n"
    assert "\n--mem-align -> 8\n" in run_command(DARSHAN, "config", "--all").stdout
    run_command(DARSHAN, "config", status=2)
