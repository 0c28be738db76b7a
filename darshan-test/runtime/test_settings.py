"""Tests the settings in the environment and in the configuration file."""

import os
import re
import time
from pathlib import Path

import pytest
from harness import DARSHAN, PRELOAD_LIBRARY, SOURCE, run_command
from jobs import (
    list_state_files,
    make_launcher_command,
    make_mpi_command,
    make_preload_prefix,
    make_serial_command,
    profile_command,
    read_site_logs,
)

STANDALONE = {"DARSHAN_ENABLE_NONMPI": 1}
JOB = ["sh", "-c", "echo >a.tmp; echo >b.dat; echo >keep.tmp; echo >c12; sed -n p /etc/passwd a.tmp b.dat"]
CONFIG = """# file filters
NAME_EXCLUDE \\.tmp$,c[0-9]{1,2}$ POSIX,MPI-IO
NAME_INCLUDE keep,^/etc/passwd$ *
MOD_DISABLE HEATMAP,MPI-IO
MEM_ALIGNMENT 16
"""
CONFIG_VARIANTS = {
    "lf": CONFIG,
    "bom_and_crlf": "\ufeff" + CONFIG.replace("\n", "\r\n"),
    "cr": CONFIG.replace("\n", "\r"),
    "larger_than_initial_arena": "# padding\n" * 20000 + CONFIG,
    "lowercase": CONFIG.lower(),
    "whitespace_and_comments": "\n\n"
    + CONFIG.replace(" ", " \t ").replace("X,", "X , ").replace("P,", "P, ").replace("\n", "  # why\n\n  "),
}
# Each value is the contents of the configuration file, and a part of the expected warning.
INVALID_CONFIGS = {
    "not_a_number": ("MODMEM lots", "line 1: 'lots' is not a number from 0 to 1048576"),
    "decimal_comma": ("MODMEM 1,5", "'1,5' is not a number"),
    "unknown_key": ("\nMOD_MEM 4", "line 2: unknown setting 'MOD_MEM'"),
    "equals_sign": ("MODMEM = 4", "unexpected '='; expected 'MODMEM VALUE'"),
    "unknown_module": ("MOD_DISABLE POSIKS", "unknown module 'POSIKS'"),
    "glob": ("NAME_EXCLUDE *.tmp *", "not a shell pattern"),
    "missing_modules": ("NAME_EXCLUDE tmp", "the module list is missing"),
    "rank_range_with_hyphen": ("RANK_EXCLUDE 3-5", "'3-5' is not a rank or a range"),
    "flag_with_value": ("DUMP_CONFIG no", "DUMP_CONFIG takes no value, but has 'no'"),
    "boolean_with_other_word": ("HARDWARE_COUNTERS nope", "HARDWARE_COUNTERS is 'nope', expected yes or no"),
    "three_errors": ("x\ny\nz", "2 more invalid settings"),
    "utf16": ("M\0O\0", "contains a NUL byte"),
    "too_large": ("#" * 300000, "larger than the limit of 256 KiB"),
}


def write_config(text):
    """Writes a configuration file, and returns the environment that selects it."""
    Path("darshan.conf").write_text(text, newline="")
    return {"DARSHAN_CONFIG_PATH": "darshan.conf"}


@pytest.mark.parametrize("variant", CONFIG_VARIANTS)
def test_config_file_applies_in_every_text_format(variant):
    log = profile_command(*JOB, env=write_config(CONFIG_VARIANTS[variant]))
    assert log.stderr == ""
    assert not log.get_names("HEATMAP")
    assert {name for name in log.get_names("POSIX") if log.get_bytes_written(name)} == {"b.dat", "keep.tmp"}
    assert log.get_bytes_read("/etc/passwd") >= Path("/etc/passwd").stat().st_size
    assert log.get_bytes_read("a.tmp") == 1  # Only its POSIX record is excluded, and sed reads through stdio.
    assert set(log.get_values("b.dat", "POSIX_MEM_ALIGNMENT")) == {16}


def test_environment_overrides_config_file():
    log = profile_command(
        *JOB, env={**write_config(CONFIG), "DARSHAN_MOD_ENABLE": "POSIX", "DARSHAN_MEMALIGN": 32}
    )
    assert log.get_names("HEATMAP")
    assert set(log.get_values("b.dat", "POSIX_MEM_ALIGNMENT")) == {32}


@pytest.mark.parametrize("case", INVALID_CONFIGS)
def test_invalid_setting_prints_one_warning_and_job_is_profiled(case):
    text, expected_warning = INVALID_CONFIGS[case]
    log = profile_command(*JOB, env=write_config(text))
    standalone_result = run_command(
        *make_preload_prefix(**STANDALONE, **write_config(text)), *make_serial_command("writes", 1)
    )
    for stderr in (log.stderr, standalone_result.stderr):
        assert expected_warning in stderr
        assert stderr.count("\n") == 1
    assert log.get_bytes_written("b.dat") == 1
    assert len(read_site_logs()) == 1


def dump_settings(**environment):
    stderr = run_command(DARSHAN, "run", "-q", "true", env={"DARSHAN_DUMP_CONFIG": 1, **environment}).stderr
    assert "warning" not in stderr
    return dict(re.findall(r"^# (\w+) = (.*)", stderr, re.MULTILINE))


@pytest.mark.parametrize("value", ["0", "no", "NO", "False", "off", " Off "])
def test_own_flags_can_be_turned_off_and_upstream_variables_cannot(value):
    config = write_config("HARDWARE_COUNTERS\nTRACE exact")
    variables = dict.fromkeys(["DARSHAN_HARDWARE_COUNTERS", "DARSHAN_TRACE", "DARSHAN_ENABLE_NONMPI"], value)
    settings = dump_settings(**config, **variables)
    assert [settings[key] for key in ("HARDWARE_COUNTERS", "TRACE", "ENABLE_NONMPI")] == ["no", "", "yes"]
    keys = ["HARDWARE_COUNTERS", "ENABLE_NONMPI", "DISABLE"]
    settings = dump_settings(**write_config("".join(f"{key} yes\n{key} {value}\n" for key in keys)))
    assert [settings[key] for key in keys] == ["no"] * 3


@pytest.mark.parametrize("value", ["", "1", "Yes", "true", "ON"])
def test_own_flags_can_be_turned_on(value):
    assert dump_settings(DARSHAN_HARDWARE_COUNTERS=value)["HARDWARE_COUNTERS"] == "yes"
    assert dump_settings(**write_config(f"HARDWARE_COUNTERS {value}"))["HARDWARE_COUNTERS"] == "yes"


def test_config_path_does_not_consume_stdin():
    log = profile_command("cat", env={"DARSHAN_CONFIG_PATH": "/dev/stdin"}, input="MODMEM 1")
    assert log.stdout == "MODMEM 1"
    assert profile_command("true", log="null.darshan", env={"DARSHAN_CONFIG_PATH": "/dev/null"}).stderr == ""


def test_excluded_directories_replace_the_default_list():
    log = profile_command(*JOB, env={"DARSHAN_EXCLUDE_DIRS": f"/proc/, {Path.cwd()}/"})
    assert log.get_bytes_read("/etc/passwd") >= Path("/etc/passwd").stat().st_size
    assert log.get_bytes_written("b.dat") == 0


def test_max_records_evicts_records_and_preserves_total():
    log = profile_command(*make_serial_command("all_closed", 500), env=write_config("MAX_RECORDS 40 POSIX"))
    assert log.get_bytes_written(".*") == 5000
    assert len(log.get_names("POSIX")) <= 41


def test_max_records_raises_the_memory_limit():
    log = profile_command(
        *make_serial_command("all_closed", 500),
        env=write_config("MODMEM 0\nNAMEMEM 0\nMAX_RECORDS 500 POSIX"),
    )
    assert len(log.get_names("POSIX")) == 500


@pytest.mark.parametrize(
    "environment, expected_jobid",
    [
        ({"SLURM_JOB_ID": 5000000000}, 5000000000),
        ({"PBS_JOBID": "12.server"}, 12),
        ({"LSB_JOBID": 13}, 13),
        ({"COBALT_JOBID": 14}, 14),
        ({"FLUX_JOB_ID": "ƒuZZybuNNy", "SLURM_JOB_ID": 1}, 6731191091817518),
        ({"DARSHAN_JOBID": "MINE", "MINE": 15, "SLURM_JOB_ID": 1}, 15),
    ],
)
def test_scheduler_job_id_is_in_log_header_and_file_name(environment, expected_jobid):
    possible_dates = {time.localtime()[:3]}
    run_command(*make_preload_prefix(**STANDALONE, **environment, LOGNAME="me"), "cp", __file__, "copy")
    possible_dates.add(time.localtime()[:3])
    (log,) = read_site_logs()
    assert log.header["jobid"] == str(expected_jobid)
    assert tuple(map(int, log.path.parts[1:4])) in possible_dates
    assert re.fullmatch(rf"me_cp_id{expected_jobid}-\d+_\d+-\d+-\d+-\d+_1\.darshan", log.path.name)


@pytest.mark.requires("root")
def test_no_date_directory_is_created_in_another_users_log_root():
    prefix = make_preload_prefix(**STANDALONE)
    os.chown("logs", 60001, 60001)
    assert "cannot write " in run_command(*prefix, *make_serial_command("writes", 1)).stderr
    assert not list(Path("logs").iterdir())


def test_excluded_program_writes_no_log():
    run_command(
        *make_launcher_command("openmpi", 2),
        *make_preload_prefix(DARSHAN_APP_EXCLUDE="mpi-j"),
        *make_mpi_command("openmpi", "uneven"),
    )
    assert not read_site_logs()


def test_include_rules_override_program_and_rank_exclusions(state_directory):
    prefix = make_preload_prefix(
        DARSHAN_APP_EXCLUDE=".",
        DARSHAN_APP_INCLUDE="jobs",
        DARSHAN_RANK_EXCLUDE=":1,3:",
        DARSHAN_RANK_INCLUDE=4,
    )
    run_command(*make_launcher_command("openmpi", 5), *prefix, *make_mpi_command("openmpi", "uneven"))
    assert [log.get_ranks("POSIX", "shared") for log in read_site_logs()] == [[2, 4]]
    assert not list_state_files(state_directory)


@pytest.mark.parametrize("supervised", [False, True])
def test_reduction_dump_and_timing_flags_apply_with_any_value(supervised):
    flags = dict.fromkeys(
        ["DARSHAN_DISABLE_SHARED_REDUCTION", "DARSHAN_DUMP_CONFIG", "DARSHAN_INTERNAL_TIMING"], 0
    )
    prefix = make_preload_prefix(**flags) + [DARSHAN, "run", "--"] * supervised
    stderr = run_command(
        *prefix, *make_launcher_command("openmpi", 2), *make_mpi_command("openmpi", "uneven")
    ).stderr
    assert [log.get_ranks("POSIX", "shared") for log in read_site_logs()] == [[0, 1]]
    assert stderr.count("# MODMEM = 15\n") == 1
    assert len(re.findall(r"^darshan:POSIX_shutdown\t2\t\d+\.\d{6}$", stderr, re.MULTILINE)) == 1


def test_every_dumped_setting_is_documented():
    manual = (SOURCE / "docs/settings.md").read_text()
    dump = run_command(DARSHAN, "run", "-q", "true", env={"DARSHAN_DUMP_CONFIG": 1}).stderr
    names = re.findall(r"^# (\w+) =", dump, re.MULTILINE)
    assert len(names) > 15
    assert [name for name in names if name not in manual and name != "MODULES"] == []


@pytest.mark.requires("no_default_log_path")
def test_dump_config_prints_the_settings_without_a_log_path():
    settings = {"LD_PRELOAD": PRELOAD_LIBRARY, "DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_DUMP_CONFIG": 1}
    stderr = run_command("dd", "if=/dev/zero", "of=out", "count=1", env=settings).stderr
    assert "no log will be written" in stderr
    assert stderr.count("# MODMEM =") == 1


@pytest.mark.requires("no_default_log_path")
def test_invalid_setting_is_reported_without_a_log_path():
    Path("darshan.conf").write_text("LOGPATH=logs\n")
    settings = {
        "LD_PRELOAD": PRELOAD_LIBRARY,
        "DARSHAN_ENABLE_NONMPI": 1,
        "DARSHAN_CONFIG_PATH": "darshan.conf",
    }
    stderr = run_command("touch", "out", env=settings).stderr
    assert "LOGPATH=logs" in stderr
    assert "no log will be written" in stderr
