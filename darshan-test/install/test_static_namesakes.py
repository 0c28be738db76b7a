"""A static link wraps only the functions of libc and of recognized libraries, not others with their names."""

from pathlib import Path

import pytest
from harness import DARSHAN, run_command
from linking import collect_data_counters

# The part of each program that must still be profiled. The declarations avoid libc's headers.
WRITE_FILE = """
int creat(const char *, int);
long pwrite(int, const void *, unsigned long, long);
static int write_file(void) { return pwrite(creat("out.dat", 0600), "12345", 5, 0) != 5; }
"""


def compile_object(name, source):
    Path(f"{name}.c").write_text(source)
    run_command("gcc", "-O1", "-fno-builtin", "-c", f"{name}.c")
    return f"{name}.o"


def create_archive(name, *sources):
    objects = [compile_object(f"{name}{index}", source) for index, source in enumerate(sources)]
    run_command("ar", "rcs", f"lib{name}.a", *objects)
    return f"lib{name}.a"


def link_program(main_source, *arguments, compiler="gcc"):
    """Links ./app with libdarshan.a, after checking that it works without. Returns the link's stderr."""
    command = [compiler, compile_object("main", WRITE_FILE + main_source), *arguments, "-o", "app"]
    run_command(*command)
    run_command("./app")
    return run_command(DARSHAN, "cc", "--static", "--", *command).stderr


def assert_app_is_profiled():
    assert collect_data_counters("./app")["POSIX", "out.dat"]["POSIX_BYTES_WRITTEN"] == 5


@pytest.mark.parametrize("options", ["-static", "-static -fuse-ld=gold", "-static -fuse-ld=lld", "-pie"])
def test_program_keeps_its_own_functions_and_variables(options):
    library = create_archive(
        "own",
        "int getline(char *line, int size) { line[0] = 'x'; return size; }",
        "double read(double value) { return 2 * value; }",
        "int link = 4;",
    )
    main_source = """
        int getline(char *, int); double read(double); extern int link;
        int main(void) {
            char line[8];
            link++;
            return getline(line, 8) != 8 || line[0] != 'x' || read(1.5) != 3 || link != 5 || write_file();
        }"""
    assert link_program(main_source, library, *options.split()) == ""
    assert_app_is_profiled()


@pytest.mark.parametrize(
    "options", ["-static", "-static-pie", "-static -fuse-ld=gold", "-static -fuse-ld=lld", "-no-pie"]
)
def test_program_keeps_its_own_functions_with_the_fixed_flags(options):
    library = create_archive(
        "own",
        "int getline(char *line, int size) { return line[0] + size; }",
        "double read(double value) { return 2 * value; }",
    )
    main_source = """int getline(char *, int); double read(double);
        int main(void) { return getline("", 8) != 8 || read(1.5) != 3 || write_file(); }"""
    flags = run_command(DARSHAN, "config", "--pre-ld-flags", "--post-ld-flags").stdout
    pre_flags, post_flags = map(str.split, flags.splitlines())
    main_object = compile_object("main", WRITE_FILE + main_source)
    run_command("gcc", *options.split(), main_object, *pre_flags, library, *post_flags, "-o", "app")
    assert_app_is_profiled()


def test_namesake_in_a_shared_library_is_not_wrapped():
    Path("own.c").write_text("int getline(char *line, int size) { return line[0] + size; }")
    run_command("gcc", "-shared", "-fPIC", "own.c", "-o", "libown.so")
    main_source = 'int getline(char *, int); int main(void) { return getline("", 8) != 8 || write_file(); }'
    assert link_program(main_source, Path("libown.so").resolve()) == ""
    assert_app_is_profiled()


def test_unused_archive_member_with_a_namesake_is_not_linked():
    library = create_archive("own", "int getline(void) { return 0; } int main(void) { return 9; }")
    assert link_program("int main(void) { return write_file(); }", library, "-static") == ""
    assert_app_is_profiled()


def test_dprintf_reaches_libc_although_the_program_defines_vdprintf():
    library = create_archive("own", "int vdprintf(void) { return 42; }")
    main_source = """int vdprintf(void), dprintf(int, const char *, ...);
        int main(void) { return vdprintf() != 42 || dprintf(1, "%d", 123) != 3 || write_file(); }"""
    assert link_program(main_source, library, "-static") == ""
    assert_app_is_profiled()


@pytest.mark.requires("mumps_seq")
def test_stub_mpi_of_sequential_mumps_is_not_wrapped():
    main_source = """int MPI_Init(int *, char ***), MPI_Finalize(void);
        int main(void) { return MPI_Init(0, 0) || write_file() || MPI_Finalize(); }"""
    assert link_program(main_source, "-static", "-lmpiseq_seq") == ""
    assert_app_is_profiled()


@pytest.mark.parametrize("name", ["PMPI_Init", "H5Fopen", "ncmpi_create", "io_uring_submit", "io_submit"])
def test_function_of_an_unknown_library_is_not_wrapped(name):
    library = create_archive("unknown", f"long {name}(long value) {{ return value + 1; }}")
    main_source = f"long {name}(long); int main(void) {{ return {name}(41) != 42 || write_file(); }}"
    assert link_program(main_source, library, "-static") == ""
    assert_app_is_profiled()


def test_weak_references_to_absent_libraries_stay_null():
    main_source = """__attribute__((weak)) int MPI_Init(), MPI_File_open(), H5Fopen(), io_uring_submit();
        int main(void) { return MPI_Init || MPI_File_open || H5Fopen || io_uring_submit || write_file(); }"""
    assert link_program(main_source, "-static") == ""
    assert_app_is_profiled()


def test_weak_reference_to_a_linked_mpi_stays_defined():
    main_source = """__attribute__((weak)) int MPI_File_open(); int MPI_Initialized(int *);
        int main(void) { int flag; return MPI_Initialized(&flag) || !MPI_File_open || write_file(); }"""
    assert link_program(main_source, compiler="mpicc.mpich") == ""
    assert_app_is_profiled()


def test_library_that_lacks_functions_of_the_wrappers_is_linked_unwrapped():
    library = create_archive(
        "old", "int H5get_libversion(void) { return 0; } int H5Fopen(void) { return 7; }"
    )
    main_source = "int H5Fopen(void); int main(void) { return H5Fopen() != 7 || write_file(); }"
    assert "only libc calls are profiled" in link_program(main_source, library, "-static")
    assert_app_is_profiled()


def test_program_that_conflicts_with_the_runtime_is_linked_without_it():
    main_source = "int drt_settings = 1; int main(void) { return write_file(); }"
    assert "the program is not profiled" in link_program(main_source, "-static")
    run_command("./app")


def test_failed_link_prints_its_errors_once_and_leaves_no_temporary_file():
    Path("tmp").mkdir()
    command = [
        "gcc",
        "-static",
        compile_object("main", "int missing(void); int main(void) { return missing(); }"),
    ]
    expected = run_command(*command, status=1).stderr
    assert (
        run_command(DARSHAN, "cc", "--", *command, status=1, env={"TMPDIR": Path("tmp").resolve()}).stderr
        == expected
    )
    assert not list(Path("tmp").iterdir())


def test_source_on_stdin_is_compiled_once():
    source = WRITE_FILE + "int main(void) { return write_file(); }"
    run_command(DARSHAN, "cc", "--", "gcc", "-static", "-o", "app", "-xc", "-", "-xnone", input=source)
    assert_app_is_profiled()
