"""Fuzzes the reader library and the commands that read logs, under sanitizers."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import run_command
from logs import REGIONS, describe_all_modules_log, make_record, pack_words, write_synthetic_log
from product import compile_fuzzer, link_sanitized_darshan, run_fuzzer

BOUNDARY_VALUES = [
    0,
    1,
    2,
    -1,
    -2,
    2**31,
    2**62,
    2**63 - 1,
    2**63,
    float("nan"),
    float("inf"),
    1e300,
    b'\xff\n",\\=\t.',
]
COMMANDS = [
    "parser --all --trailer --layers LOG",
    "dxt-parser LOG",
    "export LOG",
    "export -f jsonl LOG",
    "diff --trailer valid LOG",
    "convert --obfuscate --bzip2 LOG LOG.converted",
    "merge --salvage --shared-redux -o LOG.merged valid LOG",
]
# By default a sanitizer exits with 1, as the commands do for a corrupt log.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def test_reader_survives_mutated_logs():
    os.mkdir("seeds")
    write_synthetic_log("seeds/trailer", **describe_all_modules_log())
    for order in "<>":
        write_synthetic_log(f"seeds/uncompressed{order}", **describe_all_modules_log(False, order), method=2)
    write_synthetic_log(
        "seeds/old", {"POSIX": [make_record("POSIX", 1, 0)]}, {1: "/a"}, format="3.00", method=2
    )
    # Single regions, in the input format that reader.c describes.
    for index, (module, records) in enumerate(describe_all_modules_log()["modules"].items()):
        Path(f"seeds/region{index}").write_bytes(
            bytes([*REGIONS[module], 20]) + b"".join(map(pack_words, records))
        )
    run_fuzzer(compile_fuzzer("fuzz/reader.c", library="reader"), "seeds", run_count=3000)


def test_commands_survive_boundary_values_in_records():
    darshan = link_sanitized_darshan()
    write_synthetic_log("valid", **describe_all_modules_log())

    def run_commands_on_mutated_log(seed):
        generator, arguments = random.Random(seed), describe_all_modules_log()
        for words in (words for records in arguments["modules"].values() for words in records):
            for _ in range(generator.choice([0, 1, 1, 2 + len(words) // 3])):
                # An invalid rank ends the region, so the id and the rank are rarely changed.
                first_index = 2 if generator.random() < 0.9 else 0
                words[generator.randrange(first_index, len(words))] = generator.choice(BOUNDARY_VALUES)
        log = write_synthetic_log(f"log{seed}", **arguments)
        for command in COMMANDS:
            result = run_command(
                darshan, *command.replace("LOG", log).split(), status=None, env=SANITIZER_OPTIONS
            )
            assert result.returncode in (0, 1), (seed, command, result.stderr)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_commands_on_mutated_log, range(int(os.environ.get("FUZZ_SECONDS", "2")) * 10)))
