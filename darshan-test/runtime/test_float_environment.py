"""The runtime's floating-point arithmetic neither traps nor sets the job's exception flags."""

import pytest
from harness import compile_program, run_command
from jobs import make_preload_prefix, read_site_logs


@pytest.mark.parametrize("settings", [{}, {"TRAP_EXCEPTIONS": 1}], ids=["flags", "traps"])
@pytest.mark.parametrize("trace", ["off", "pattern"])
@pytest.mark.parametrize("arguments", [("all_closed", 3000), ("writes", 300000)], ids=["files", "writes"])
def test_runtime_raises_no_floating_point_exception(arguments, trace, settings):
    library = compile_program("programs/trap-float-exceptions.c", "-shared", "-fPIC", "-lm")
    program = compile_program("programs/processes.c", "-Wl,--no-as-needed", library)
    prefix = make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_TRACE=trace, DARSHAN_MODMEM=0.3, **settings)
    assert run_command(*prefix, program, *arguments).stderr == "flags: 0\n"
    (log,) = read_site_logs()
    assert log.get_bytes_written(".*") > 0
