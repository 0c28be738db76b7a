"""The runtime is self-contained, and a program whose loader cannot use it runs unchanged."""

import platform
import re
from pathlib import Path

import pytest
from harness import DARSHAN, LIBDIR, PREFIX, PRELOAD_LIBRARY, run_command
from linking import C_PROGRAM, collect_data_counters, get_needed_libraries, run_with_modules

PRELOAD_PATH = f"{LIBDIR}/darshan/preload/$LIB/libdarshan.so"
PRELOAD_SCRIPT = PREFIX / "libexec/darshan-preload"
# Names that ISO C reserves or that have a prefix of libc's, so that no program uses them for something else.
RESERVED_NAME = r"_|(str|mem|wcs|pthread_)|v?sn?printf$|std(in|out|err)$|malloc$|free$|program_invocation_"
# The other imports. glibc 2.17 has each in libc.so.6, and a program that defines one replaces libc's with an
# equivalent. Any other function needs a definition in darshan-runtime/libc/private-functions.c.
REVIEWED_IMPORTS = [
    *("AnnotateBenignRaceSized", "clock_gettime", "dl_iterate_phdr", "environ", "fgetxattr", "flockfile"),
    *("ftello", "ftrylockfile", "funlockfile", "getauxval", "getrlimit", "getsockopt"),
    *("gnu_get_libc_version", "madvise", "mprotect", "mremap", "munmap", "newlocale", "putenv"),
    *("sched_yield", "stpcpy"),
]


def write_source(name, text):
    Path(name).write_text(text)
    return name


def assert_app_is_profiled(*launcher, **options):
    values = collect_data_counters(*launcher, "./app", **options)
    assert values["POSIX", "posix.dat"]["POSIX_BYTES_WRITTEN"] == 10000


def test_library_needs_only_the_libc_of_glibc_2_17():
    assert get_needed_libraries(PRELOAD_LIBRARY) == ["libc.so.6"]
    assert "(RELR)" not in run_command("readelf", "-d", PRELOAD_LIBRARY).stdout
    requirements = run_command("readelf", "-V", PRELOAD_LIBRARY).stdout.split("Version needs")[1]
    versions = re.findall(r"Name: GLIBC_(\S+)", requirements)
    assert max([int(part) for part in version.split(".")] for version in versions) <= [2, 17]


def test_library_imports_no_name_that_a_program_may_redefine():
    imports = re.findall(r"[Uw] (\w+)", run_command("nm", "-Du", PRELOAD_LIBRARY).stdout)
    assert "dl_iterate_phdr" in imports
    assert [
        name for name in imports if not re.match(RESERVED_NAME, name) and name not in REVIEWED_IMPORTS
    ] == []


@pytest.mark.parametrize("link_options", [None, [], ["-static"]], ids=["preloaded", "dynamic", "static"])
def test_runtime_does_not_use_the_programs_namesakes(link_options):
    functions = "deflate deflateInit2_ crc32 crc32_z adler32_z poll basename on_exit qsort getpid gethostname"
    source = "int dirfd, getpagesize; double time;\n"
    source += "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in functions.split())
    command = ["gcc", "-fno-builtin", "-rdynamic", C_PROGRAM, write_source("own.c", source), "-o", "app"]
    if link_options is None:
        run_command(*command)
        assert_app_is_profiled(env={"LD_PRELOAD": PRELOAD_PATH})
    else:
        run_command(DARSHAN, "cc", "--", *command, *link_options)
        assert_app_is_profiled()


def test_program_keeps_the_zlib_that_its_library_bundles():
    Path("bundled").mkdir()
    zlib = write_source("zlib.c", "int zlibCompileFlags(void) { return 42; }")
    library = write_source(
        "user.c", "int zlibCompileFlags(void); int get(void) { return zlibCompileFlags(); }"
    )
    shared = ["gcc", "-shared", "-fPIC"]
    run_command(*shared, zlib, "-Wl,-soname,libz.so.1", "-o", "bundled/libz.so.1")
    run_command(*shared, library, "bundled/libz.so.1", "-Wl,-rpath,$ORIGIN/bundled", "-o", "libuser.so")
    main = write_source("main.c", "int get(void); int main(void) { return get(); }")
    run_command("gcc", main, "./libuser.so")
    run_command("./a.out", status=42, env={"LD_PRELOAD": PRELOAD_PATH})


def test_linked_program_gets_no_other_library_from_the_installation():
    run_command(DARSHAN, "cc", "--", "gcc", C_PROGRAM)
    (directory,) = re.findall(r"path: \[(.*)\]", run_command("readelf", "-d", "a.out").stdout)
    assert [path.name for path in Path(directory).iterdir()] == ["libdarshan.so.0"]


@pytest.mark.requires("bwrap")
def test_program_is_profiled_in_a_container_that_has_only_libc():
    run_command("gcc", C_PROGRAM, "-o", "app")
    files = [PREFIX, *re.findall(r"/\S+", run_command("ldd", "app").stdout)]
    mounts = [word for file in files for word in ("--ro-bind", file, file)]
    container = ["bwrap", "--tmpfs", "/tmp", *mounts, "--bind", Path.cwd(), Path.cwd(), "--proc", "/proc"]
    variables = ["--setenv", "LD_PRELOAD", PRELOAD_PATH, "--unsetenv", "DARSHAN_MMAP_LOGPATH"]
    assert_app_is_profiled(*container, *variables)


def assert_program_runs_unchanged(program):
    """Runs `program`, which exits with status 7, with each way of preloading."""
    for launcher in ([PRELOAD_SCRIPT], [DARSHAN, "run", "-q", "-o", "log", "--"]):
        assert "ld.so" not in run_command(*launcher, program, status=7).stderr
    assert run_with_modules(f"module load darshan; {program} 2>&1 || echo $?") == "7\n"


@pytest.mark.requires("musl-gcc")
def test_musl_program_runs_unprofiled():
    run_command(DARSHAN, "cc", "--", "musl-gcc", write_source("main.c", "int main(void) { return 7; }"))
    assert_program_runs_unchanged("./a.out")
    run_command("./a.out", status=7, env={"LD_PRELOAD": PRELOAD_PATH.replace("$LIB", "")})


@pytest.mark.requires("musl-gcc")
def test_musl_program_that_loads_the_library_calls_no_wrapper():
    source = write_source(
        "main.c",
        r"""#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            Dl_info bound, found;
            dladdr(fwrite, &bound);
            dladdr(dlsym(RTLD_DEFAULT, "open"), &found);
            return printf("%s %s\n", bound.dli_fname, found.dli_fname) < 0;
        }""",
    )
    run_command("musl-gcc", source)
    result = run_command("./a.out", env={"LD_PRELOAD": PRELOAD_LIBRARY, "DARSHAN_ENABLE_NONMPI": 1})
    assert result.stderr == ""
    assert result.stdout == run_command("./a.out").stdout


@pytest.mark.requires("i386_libc")
def test_32_bit_program_runs_without_a_loader_error():
    source = write_source("main.c", "void _exit(int); void _start(void) { _exit(7); }")
    libc = re.search(r"libc\.so\.6 \(libc6\) => (\S+)", run_command("/sbin/ldconfig", "-p").stdout)[1]
    run_command("gcc", "-m32", "-nostdlib", source, libc)
    assert_program_runs_unchanged("./a.out")


@pytest.mark.parametrize("expansion", ["lib64", f"lib/{platform.machine()}-linux-gnu", ""])
def test_preload_path_works_with_other_expansions_of_lib(expansion):
    """These are the values on RHEL and on Debian, and after a shell has evaluated the path."""
    run_command("gcc", C_PROGRAM, "-o", "app")
    assert_app_is_profiled(env={"LD_PRELOAD": PRELOAD_PATH.replace("$LIB", expansion)})


@pytest.mark.parametrize("version, has_log", [("2.17", False), ("2.9", False), ("2.28", True), ("3.0", True)])
def test_profiler_is_off_before_glibc_2_28(version, has_log):
    source = write_source("version.c", f'const char *gnu_get_libc_version(void) {{ return "{version}"; }}')
    run_command("gcc", C_PROGRAM, source, "-o", "app")
    settings = {"LD_PRELOAD": PRELOAD_PATH, "DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGFILE": "log"}
    assert run_command("./app", env=settings).stderr == ""
    assert Path("posix.dat").exists()
    assert Path("log").exists() == has_log


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has two versions of posix_spawn")
@pytest.mark.parametrize("version, status", [("2.2.5", 7), ("2.15", 1)])
def test_posix_spawn_keeps_the_behavior_of_its_symbol_version(version, status):
    """Only the old version runs a script that has no #! line."""
    Path(write_source("script", "exit 7\n")).chmod(0o755)
    source = f"""#include <spawn.h>
        #include <sys/wait.h>
        __asm__(".symver posix_spawn, posix_spawn@GLIBC_{version}");
        int main(int argc, char **argv, char **environment) {{
            int child, status;
            return posix_spawn(&child, "./script", 0, 0, argv, environment) || wait(&status) < 0 ? 1 : WEXITSTATUS(status);
        }}"""
    run_command("gcc", write_source("main.c", source))
    run_command("./a.out", status=status)
    run_command(DARSHAN, "run", "-q", "-o", "log", "--", "./a.out", status=status)
