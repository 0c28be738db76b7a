"""Behavior that all subcommands share: options, help, output files and write errors."""

import os
import re
import resource
import signal
from pathlib import Path

import logs
import pytest
from harness import DARSHAN, PREFIX, run_command
from logs import describe_all_modules_log, run_darshan, write_synthetic_log

# The commands that are also installed as darshan-NAME and require an operand.
UPSTREAM_COMMANDS = ["parser", "dxt-parser", "convert", "merge", "diff", "analyzer"]
FILE_WRITING_COMMANDS = ["convert log out", "merge -o out log", "export -o out log"]
PRINTING_COMMANDS = ["parser log", "dxt-parser log", "export log", "diff log empty", "analyzer .", "--help"]
FILE_SIZE_LIMIT = 1400


@pytest.fixture
def input_log():
    write_synthetic_log("log", **describe_all_modules_log())


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_SIZE_LIMIT, FILE_SIZE_LIMIT))


@pytest.mark.parametrize("command", FILE_WRITING_COMMANDS)
def test_failed_write_leaves_no_output_file(command, input_log):
    assert "File too large" in run_darshan(*command.split(), status=1, preexec_fn=limit_file_size).stderr
    assert "No such file" in run_darshan(*command.replace("out", "missing/out").split(), status=1).stderr
    assert os.listdir() == ["log"]


@pytest.mark.parametrize("command", FILE_WRITING_COMMANDS)
def test_output_replaces_an_empty_file_but_not_a_log(command, input_log):
    assert "not overwritten" in run_darshan(*command.replace("out", "log").split(), status=1).stderr
    assert Path("log").read_bytes() == logs.encode_log(**describe_all_modules_log())
    Path("out").touch()
    run_darshan(*command.split())
    assert Path("out").stat().st_size > FILE_SIZE_LIMIT


@pytest.mark.parametrize("command", PRINTING_COMMANDS)
def test_enospc_on_stdout_is_reported(command, input_log):
    write_synthetic_log("empty", {})
    with open("/dev/full", "w") as full_device:
        assert "No space left" in run_darshan(*command.split(), status=1, stdout=full_device).stderr


@pytest.mark.parametrize("command", PRINTING_COMMANDS)
def test_closed_pipe_on_stdout_prints_no_error(command, input_log):
    write_synthetic_log("empty", {})
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    assert run_darshan(*command.split(), status=-signal.SIGPIPE, stdout=write_fd).stderr == ""
    # With restore_signals=False, the command inherits Python's ignored SIGPIPE and gets EPIPE instead.
    result = run_darshan(
        *command.split(), status=128 + signal.SIGPIPE, stdout=write_fd, restore_signals=False
    )
    assert result.stderr == ""
    os.close(write_fd)


@pytest.mark.parametrize(
    "command, expected_error",
    [
        ("nothing", "darshan: unknown command 'nothing'"),
        ("archive nothing", "darshan: unknown command 'archive nothing'"),
        ("help pars", "darshan help: unknown command 'pars'"),
        ("run", "darshan run: missing operand: expected -- COMMAND..."),
        ("run -Z true", "darshan run: unknown option -Z"),
        ("run --nothing true", "darshan run: unknown or ambiguous option --nothing"),
        ("run --output", "darshan run: option --output requires an argument"),
        ("run --quiet=1 true", "darshan run: option --quiet=1 does not take an argument"),
        ("run --trace=all true", "darshan run: --trace: expected one of exact|pattern, got 'all'"),
        ("report --top 1x log", "darshan report: --top: expected a 64-bit integer, got '1x'"),
        ("recover a b", "darshan recover: unexpected operand 'b'"),
    ],
)
def test_usage_error_names_the_argument(command, expected_error):
    result = run_darshan(*command.split(), status=2)
    program = expected_error.split(":")[0]
    assert result.stderr == f"{expected_error}\nTry '{program} --help'.\n"
    assert result.stdout == ""


@pytest.mark.parametrize(
    "option, expected_mode",
    [("--trace", "exact"), ("--trace=exact", "exact"), ("--trace=PATTERN", "pattern")],
)
def test_choice_has_a_default_and_ignores_case(option, expected_mode):
    assert run_darshan("run", "--quiet", option, "printenv", "DARSHAN_TRACE").stdout == f"{expected_mode}\n"


def list_commands(*arguments):
    return re.findall(r"^  (\S+(?: \S+)?)  ", run_darshan(*arguments).stdout, re.MULTILINE)


def test_help_for_a_group_lists_only_its_commands():
    expected = [f"archive {name}" for name in ("init", "index", "top", "query", "serve")]
    assert list_commands("help", "archive") == expected


def get_completions(*words):
    """Returns bash's completions for the last of `words`."""
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _darshan; echo "${COMPREPLY[@]}"'
    completion_file = PREFIX / "share/bash-completion/completions/darshan"
    return run_command("bash", "-c", script, completion_file, *words).stdout.split()


def test_every_option_is_in_the_man_page_and_the_completions():
    commands = list_commands("--help")
    assert set(commands) >= {*UPSTREAM_COMMANDS, "run", "export"}
    for command in commands:
        usage = run_darshan(*command.split(), "--help").stdout
        options = re.findall(r"^  (?:-., )?(--[\w-]+)", usage, re.MULTILINE)
        assert "--help" in options
        man_page = PREFIX / f"share/man/man1/darshan-{command.replace(' ', '-')}.1"
        rendered = run_command("groff", "-man", "-ww", "-Tascii", "-P-cbou", man_page)
        assert rendered.stderr == ""
        assert [option for option in options if option not in rendered.stdout] == []
        assert set(get_completions(DARSHAN, *command.split(), "--")) >= set(options) - {"--version"}


def test_completion_of_commands_options_and_choices():
    assert get_completions(DARSHAN, "dx") == ["dxt-parser"]
    assert get_completions(PREFIX / "bin/darshan-parser", "--to") == ["--total"]
    assert get_completions(DARSHAN, "export", "--format", "js") == ["jsonl"]
    assert get_completions(DARSHAN, "export", "some-fi") == []


@pytest.mark.parametrize("name", UPSTREAM_COMMANDS)
def test_upstream_program_name_selects_the_command(name):
    program = PREFIX / f"bin/darshan-{name}"
    assert run_command(program, "--version").stdout == "3.5.0\n"
    assert f"Try 'darshan-{name} --help'" in run_command(program, status=2).stderr


def test_control_characters_in_errors_are_escaped():
    assert "--bad\\x1b" in run_darshan("parser", "--bad\x1b", status=2).stderr
