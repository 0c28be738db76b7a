"""Runs the C unit test of SipHash-2-4, the keyed hash that anonymization uses."""

from harness import SOURCE, compile_program, run_command


def test_siphash_matches_the_published_test_vector():
    run_command(compile_program("unit/siphash.c", f"-I{SOURCE}"))
