"""Asynchronous requests are read before the kernel has validated them."""

from harness import compile_program
from jobs import profile_command


def test_request_with_invalid_address_fails_with_efault_and_is_not_counted():
    log = profile_command(compile_program("programs/invalid-async-requests.c", "-laio", "-luring"))
    log.assert_counters(log.stdout)
