"""Fuzzes the parsers of darshan-log: configuration files, command lines and trace sections."""

from pathlib import Path

from harness import run_command
from product import compile_fuzzer, compile_sanitized, run_fuzzer

CONFIG_SEED = """# one setting of each type
NAME_EXCLUDE \\.tmp$,c[0-9]{1,2}$ POSIX,MPI-IO
NAME_INCLUDE keep,^/etc/passwd$ *
MOD_DISABLE HEATMAP,MPI-IO
MEM_ALIGNMENT 16
MAX_RECORDS 1e3 *
RANK_EXCLUDE 1:2
LOGPATH x"""


def test_fuzzed_settings_and_commands_do_not_crash():
    Path("seeds").mkdir()
    Path("seeds/config").write_text(CONFIG_SEED)
    Path("seeds/command").write_text("a\0--token\0b://c:d@e\0KEY='f g'")
    run_fuzzer(compile_fuzzer("fuzz/job-input.c"), "-max_len=8192", "seeds", run_count=20000)


def test_fuzzed_trace_sections_do_not_crash():
    generator = compile_sanitized("unit/traces.c", library="reader")
    Path("seeds").mkdir()
    for seed in range(20):
        run_command(generator, seed, 1)
        for kind in ("exact", "pattern"):
            Path(f"seeds/{kind}{seed}").write_bytes(Path(f"{kind}.seed").read_bytes()[:4000])
    run_fuzzer(compile_fuzzer("fuzz/trace.c", library="tools"), "seeds")
