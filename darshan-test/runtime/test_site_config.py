"""The site's configuration file. Each test has its own, in a private mount namespace."""

import functools
import os
import re
from pathlib import Path

import pytest
from harness import DARSHAN, PRELOAD_LIBRARY, SOURCE, program_directory, run_command
from jobs import ParsedLog, list_state_files, make_serial_command, read_site_logs

pytestmark = pytest.mark.requires("root", "mount_namespace")


@functools.cache
def get_site_config_path():
    dump = run_command(
        DARSHAN, "run", "-qo", program_directory.name, "true", env={"DARSHAN_DUMP_CONFIG": 1}
    ).stderr
    return Path(re.search("^# SITE_CONFIG_PATH = (.*)", dump, re.MULTILINE)[1])


def run_with_site_file(create_command, *command, **options):
    """Runs `command` after `create_command`, a shell command, has created the file "$0" in an overlay."""
    path = get_site_config_path()
    mount_point = next(parent for parent in path.parents if parent.is_dir())
    Path("overlay").mkdir(exist_ok=True)
    script = f"""mount -t tmpfs none overlay && mkdir overlay/upper overlay/work &&
        mount -t overlay -o lowerdir={mount_point},upperdir=overlay/upper,workdir=overlay/work none {mount_point} &&
        mkdir -p {path.parent} && rm -f "$0" && {create_command} && exec "$@" """
    return run_command("unshare", "--mount", "sh", "-c", script, path, *command, **options)


def run_with_site_text(text, *command, **options):
    Path("site.conf").write_text(text, newline="")
    return run_with_site_file('cp site.conf "$0"', *command, **options)


@functools.cache
def make_profiled_command(method):
    """Returns a command that writes 7 bytes to the file "out"."""
    program, *arguments = make_serial_command("writes", 7)
    if method == "run":
        return [DARSHAN, "run", "-q", program, *arguments]
    if method == "preloaded":
        return ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}", program, *arguments]
    program = Path(program_directory.name, f"site-config-{method}")
    flags = ["-D_GNU_SOURCE", f"-I{SOURCE}", "-pthread", *["-static"] * (method == "static")]
    run_command(
        DARSHAN, "cc", "--", "cc", *flags, SOURCE / "darshan-test/programs/processes.c", "-o", program
    )
    return [program, *arguments]


@pytest.fixture(autouse=True)
def create_log_directory(monkeypatch):
    monkeypatch.delenv("DARSHAN_LOGPATH", raising=False)
    Path("logs").mkdir()


def make_site_text(*lines):
    return "\ufeff" + "\r\n".join([f"LogPath  {Path.cwd()}/logs ", "enable_nonmpi", *lines])


METHODS = ["run", "preloaded", "dynamic", "static"]


@pytest.mark.parametrize("method", METHODS)
def test_site_file_applies_to_every_method(method):
    assert (
        run_with_site_text(
            make_site_text("MEM_ALIGNMENT 16", "DISABLE no"), *make_profiled_command(method)
        ).stderr
        == ""
    )
    (log,) = read_site_logs()
    assert log.get_bytes_written("out") == 7
    assert log.get_values("out", "POSIX_MEM_ALIGNMENT") == [16]


@pytest.mark.parametrize("method", METHODS)
def test_user_cannot_override_site_disable(method, state_directory):
    command = make_profiled_command(method)
    Path("user.conf").write_text("DISABLE no")
    environment = {"DARSHAN_CONFIG_PATH": "user.conf", "DARSHAN_ENABLE_NONMPI": 1}
    assert run_with_site_text(make_site_text("Disable"), *command, env=environment).stderr == ""
    assert os.path.getsize("out") == 7
    assert not read_site_logs()
    assert not list_state_files(state_directory)


def test_run_reports_site_disable():
    stderr = run_with_site_text("DISABLE", DARSHAN, "run", "sh", "-c", "exit 4", status=4).stderr
    assert f"{get_site_config_path()} has DISABLE; the command runs without the profiler" in stderr


def test_user_file_and_environment_override_site_file():
    site_text = (
        "MODMEM 3\nNAMEMEM 3\nMEM_ALIGNMENT 3\nMOD_ENABLE STDIO\nAPP_EXCLUDE site\nNAME_EXCLUDE site POSIX"
    )
    Path("user.conf").write_text("NAMEMEM 4\nMEM_ALIGNMENT 4\nMOD_DISABLE STDIO\nNAME_EXCLUDE user POSIX")
    environment = {"DARSHAN_CONFIG_PATH": "user.conf", "DARSHAN_MEMALIGN": 5, "DARSHAN_DUMP_CONFIG": 1}
    dump = run_with_site_text(site_text, DARSHAN, "run", "-q", "true", env=environment).stderr
    assert re.findall("# (?:MEM_ALIGNMENT|MODMEM|NAMEMEM) = (.*)", dump) == ["5", "3", "4"]
    assert re.findall(r"# (\w+_(?:EXCLUDE|ENABLE|DISABLE)) = (\w+)", dump) == [
        ("MOD_DISABLE", "STDIO"),
        ("NAME_EXCLUDE", "user"),
        ("NAME_EXCLUDE", "site"),
        ("APP_EXCLUDE", "site"),
    ]


def test_recover_finds_state_directory_in_site_file(state_directory, monkeypatch):
    monkeypatch.delenv("DARSHAN_MMAP_LOGPATH")
    site_text = make_site_text(f"MMAP_LOGPATH {state_directory}")
    run_with_site_text(
        site_text, "env", f"LD_PRELOAD={PRELOAD_LIBRARY}", *make_serial_command("killed", 9), status=-9
    )
    assert len(list_state_files(state_directory)) == 1
    assert (
        ParsedLog(run_with_site_text(site_text, DARSHAN, "recover").stdout.strip()).metadata["ending"]
        == "unfinished"
    )


@pytest.mark.parametrize(
    "create_command, expected_warning",
    [
        ('mkfifo "$0"', "the path is a pipe"),
        ('mkdir "$0"', "the path is a directory"),
        ('ln -s /dev/zero "$0"', "the path is a device"),
        ('truncate -s 1T "$0"', "larger than the limit of 256 KiB"),
    ],
)
def test_unusable_site_file_is_ignored_with_one_warning(create_command, expected_warning):
    environment = {"DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGPATH": "logs"}
    program, *arguments = make_profiled_command("dynamic")
    (warning,) = run_with_site_file(create_command, program, *arguments, env=environment).stderr.splitlines()
    assert f"{get_site_config_path()}: " in warning
    assert expected_warning in warning
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [7]


def test_missing_site_file_costs_one_system_call():
    run_with_site_file("true", "strace", "-o", "trace", *make_profiled_command("dynamic"))
    (line,) = [line for line in Path("trace").read_text().splitlines() if "darshan.conf" in line]
    assert re.match(r"openat\(.* ENOENT", line)
