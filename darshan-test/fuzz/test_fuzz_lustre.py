"""Fuzzes the decoder of Lustre layouts."""

from pathlib import Path

from harness import SOURCE
from lustre_layouts import SAMPLE_LAYOUTS
from product import compile_fuzzer, run_fuzzer


def test_lustre_decoder_returns_consistent_records():
    fuzzer = compile_fuzzer("fuzz/lustre-layout.c", SOURCE / "darshan-runtime/modules/lustre/lov-decoder.c")
    Path("seeds").mkdir()
    for name, attribute in SAMPLE_LAYOUTS.items():
        Path("seeds", name).write_bytes(attribute)
    run_fuzzer(fuzzer, "-max_len=1000", "seeds", run_count=200000)
