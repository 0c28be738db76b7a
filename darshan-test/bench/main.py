"""Benchmarks an installation, compares it with other profilers (peers), and prints Markdown tables.

The runs of the compared variants are interleaved, and each value is a median. A ratio is the peer's value
divided by darshan-next's, so a higher ratio is better. The exit status is 1 if a run of PREFIX failed, or if
its log lacked calls that the job made.
"""

import argparse
import json
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

from context import SIZES, SOURCE_ROOT, Context, report_omission
from sections import archive, calls, programs, scale, startup, tools, tracing
from tables import Table, format_summary
from timing import BenchmarkError

SECTIONS = [calls, tracing, startup, scale, tools, archive, programs]


def parse_existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def parse_positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"the value is {text}, expected at least 1")
    return int(text)


def parse_regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"invalid regular expression {text!r}: {error}") from error


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add_argument = parser.add_argument
    add_argument("prefix", type=parse_existing_path, metavar="PREFIX", help="the installation to measure")
    for name, metavar, description in [
        *((peer.lower(), "PREFIX", f"an installation of {peer}") for peer in ("Darshan", "Recorder", "IOR")),
        ("pydarshan", "PYTHON", "a Python interpreter that has PyDarshan"),
        ("logs", "DIR", "a directory of real logs; the tools are also measured on the three largest"),
        ("build", "DIR", "the build tree with which input generators are linked (default: build)"),
    ]:
        add_argument(f"--{name}", type=parse_existing_path, metavar=metavar, help=description)
    parser.set_defaults(build=SOURCE_ROOT / "build")
    add_argument("--only", type=parse_regex, default="", metavar="REGEX", help="select rows by 'TABLE: ROW'")
    add_argument(
        "--size", choices=[*SIZES, "both"], default="small", help="problem size; both is small and large"
    )
    add_argument(
        "--rounds", type=parse_positive_integer, metavar="N", help="runs per variant (small: 5, large: 3)"
    )
    add_argument("--json", type=argparse.FileType("w"), metavar="FILE", help="write all samples to FILE")
    options = parser.parse_args()
    for prefix, library in (
        (options.prefix, "darshan"),
        (options.darshan, "darshan"),
        (options.recorder, "recorder"),
    ):
        if prefix and not (prefix / f"lib/lib{library}.so").exists():
            parser.error(f"{prefix} has no lib/lib{library}.so")
    return options


def run_sections(context: Context, tables: list[Table], errors: list[str]) -> None:
    """Prints each table that has rows, and appends it to `tables`."""
    for section in SECTIONS:
        try:
            for table in section.generate_tables(context):
                if table.rows:
                    table.size = context.size
                    tables.append(table)
                    print(table.format_markdown(), flush=True)
        except BenchmarkError as error:
            errors.append(f"{section.__name__} failed: {error}")


def main() -> int:
    options = parse_options()
    # SIGTERM raises KeyboardInterrupt, so that the temporary directories are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in list(os.environ):
        if re.match("DARSHAN_|DXT_|RECORDER_|LD_PRELOAD$", name):
            del os.environ[name]
    for peer in ("Darshan", "Recorder", "PyDarshan"):
        if not getattr(options, peer.lower()):
            report_omission(peer, f"--{peer.lower()} was not given")
    tables: list[Table] = []
    errors: list[str] = []
    for size in ["small", "large"] if options.size == "both" else [options.size]:
        with tempfile.TemporaryDirectory() as disk, tempfile.TemporaryDirectory(dir="/dev/shm") as tmpfs:
            run_sections(Context(options, size, Path(disk), Path(tmpfs)), tables, errors)
    errors += (error for table in tables for error in table.list_errors())
    if options.json:
        json.dump([table.to_json() for table in tables], options.json)
    if not tables and not errors:
        errors.append(f"No row matches --only {options.only.pattern!r}.")
    print(format_summary(tables, errors))
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
