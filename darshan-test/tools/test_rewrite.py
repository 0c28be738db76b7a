"""Adding a rank's records to an existing log, as darshan run and darshan recover do."""

import zlib

from logs import append_section, parse_counters, parse_metadata, read_sections, run_darshan


def run_rank(rank):
    environment = {"RANK": rank, "WORLD_SIZE": 2, "MASTER_ADDR": "localhost", "MASTER_PORT": 29500}
    run_darshan(
        "run", "-q", "-o", "job.darshan", "--", "sh", "-c", f"echo data > output{rank}", env=environment
    )


def test_unknown_sections_are_kept_when_a_rank_is_added():
    section = (7, zlib.compress(b"data of a later release"))
    run_rank(0)
    assert parse_metadata("job.darshan")["missing_ranks"] == "1"
    append_section("job.darshan", 900, *section)
    run_rank(1)
    assert {rank for module, rank, _ in parse_counters("job.darshan") if module == "PROCESS"} == {0, 1}
    assert read_sections("job.darshan")[900] == section
