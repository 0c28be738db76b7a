"""Compiles C test programs against the product's internal libraries. All source lists come from the build.

`source` is a path relative to darshan-test. `arguments` are more compiler arguments: flags, or absolute paths
of more sources. `library` is "log", "reader" or "tools"; each includes the ones before it.
Every function skips the calling test if there is no build tree.
"""

import fcntl
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, SANITIZER_FLAGS, SOURCE, compile_program, run_command
from requirements import skip_unless

# The Automake targets whose sources make up each component.
COMPONENT_TARGETS = {
    "log": ["libdarshan_log_la"],
    "reader": ["libdarshan_reader_la", "libdarshan_util_la"],
    "tools": ["libdarshan_tools_la"],
    "cli": ["darshan"],
    "runtime": ["libdarshan_la"],
}
LINK_ORDER = ["tools", "reader", "log"]


@functools.cache
def expand_make_expression(expression):
    """Returns the words that `expression`, such as "$(CODEC_LIBS)", expands to in the build's Makefile."""
    skip_unless("build_tree")
    rule = f"--eval=print-expression:; $(info {expression})"
    return run_command("make", "-sC", BUILD, "--assume-old=Makefile", rule, "print-expression").stdout.split()


def get_sources(component):
    """Returns the .c files of a key of COMPONENT_TARGETS, without those of the libraries that it links."""
    names = expand_make_expression(" ".join(f"$({name}_SOURCES)" for name in COMPONENT_TARGETS[component]))
    return [SOURCE / name for name in names if name.endswith(".c")]


def get_directory_sources(*directories):
    """Returns all .c files below `directories`, which are relative to the root of the source tree."""
    return [path for directory in directories for path in sorted((SOURCE / directory).rglob("*.c"))]


def get_preprocessor_flags():
    """Returns the -D, -I and -include flags that the product's sources need."""
    build_flags = expand_make_expression("$(CPPFLAGS) $(JANSSON_CFLAGS) $(filter -D%,$(AM_CPPFLAGS))")
    # The Makefile quotes string macros for the shell.
    return [f"-I{SOURCE}", f"-I{BUILD}", "-include", "config.h", *(f.replace("'", "") for f in build_flags)]


def get_system_libraries():
    flags = expand_make_expression(
        "$(LDFLAGS) $(libdarshan_log_la_LIBADD) $(libdarshan_reader_la_LIBADD) "
        "$(libdarshan_tools_la_LIBADD) $(darshan_LDADD)"
    )
    return ["-Wl,--as-needed", *(flag for flag in flags if not flag.endswith(".la")), "-lm"]


def build_sanitized_archive(component):
    """Compiles `component` with sanitizers and fuzzer coverage, once for all xdist workers of a test run."""
    sources, flags = get_sources(component), get_preprocessor_flags()
    directory = Path(os.environ["TEST_OBJECT_DIR"])
    archive = directory / f"lib{component}.a"

    def compile_object(source):
        output = directory / str(source.relative_to(SOURCE).with_suffix(".o")).replace("/", "-")
        run_command(
            "clang",
            "-std=gnu11",
            *flags,
            *SANITIZER_FLAGS,
            "-fsanitize=fuzzer-no-link",
            "-c",
            source,
            "-o",
            output,
        )
        return output

    with open(directory / f"{component}.lock", "w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not archive.exists():
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                run_command("ar", "rcs", archive, *pool.map(compile_object, sources))
    return archive


def compile_with_product(source, *arguments):
    """Compiles `source` without sanitizers, and links it with the build's own optimised libraries."""
    archive = BUILD / ".libs/libdarshan-tools.a"  # libtool includes the reader and log libraries in it
    return compile_program(source, *get_preprocessor_flags(), *arguments, archive, *get_system_libraries())


def compile_sanitized(source, *arguments, library="log"):
    """Compiles `source` and `library` with AddressSanitizer and UndefinedBehaviorSanitizer."""
    archives = map(build_sanitized_archive, LINK_ORDER[LINK_ORDER.index(library) :])
    flags = [*get_preprocessor_flags(), *SANITIZER_FLAGS, *arguments, *archives, *get_system_libraries()]
    return compile_program(source, *flags, compiler="clang")


def compile_fuzzer(source, *arguments, library="log"):
    """Like compile_sanitized, for a `source` that defines LLVMFuzzerTestOneInput."""
    return compile_sanitized(source, "-fsanitize=fuzzer", *arguments, library=library)


def link_sanitized_darshan():
    """Links the whole darshan command with sanitizers as ./darshan, and returns its absolute path."""
    commands = ["-Wl,--whole-archive", build_sanitized_archive("cli"), "-Wl,--no-whole-archive"]
    archives = map(build_sanitized_archive, LINK_ORDER)
    run_command("clang", *SANITIZER_FLAGS, *commands, *archives, *get_system_libraries(), "-o", "darshan")
    return Path("darshan").resolve()


def get_fuzz_seed():
    return int(os.environ.get("FUZZ_SEED", "1"))


def run_fuzzer(fuzzer, *arguments, run_count=2000, **options):
    """Runs a libFuzzer program on `run_count` inputs, or for FUZZ_SECONDS seconds if that is set."""
    seconds = os.environ.get("FUZZ_SECONDS")
    limit = f"-max_total_time={seconds}" if seconds else f"-runs={run_count}"
    return run_command(
        fuzzer, f"-seed={get_fuzz_seed()}", limit, "-timeout=120", *arguments, timeout=None, **options
    )
