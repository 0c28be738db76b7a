"""Open MPI's remote ranks are profiled, and its launch is otherwise unchanged."""

import contextlib
import os
from pathlib import Path

import pytest
from cluster import Cluster
from harness import DARSHAN, LIBDIR, PRELOAD_LIBRARY, run_command
from jobs import ParsedLog, make_mpi_command


def write_script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return Path(name).resolve()


@pytest.mark.requires("virtual_hosts")
@pytest.mark.parametrize("source", ["user_file", "tune_file", "environment", "option"])
def test_launch_agent_is_kept_and_remote_rank_is_profiled(source):
    agent = str(write_script("agent", 'export AGENT_HAS_RUN=yes; exec "$@"')) + " orted"
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(f"orte_launch_agent = {agent}\n" * (source == "user_file"))
    Path("tune.conf").write_text(f"orte_launch_agent = {agent}\n")
    variables = [f"HOME={Path.cwd()}", *[f"OMPI_MCA_orte_launch_agent={agent}"] * (source == "environment")]
    options = {"tune_file": ["--tune", "tune.conf"], "option": ["--launch-agent", agent]}.get(source, [])
    rank = ["sh", "-c", 'echo "$AGENT_HAS_RUN"; exec "$@"', "sh", *make_mpi_command("openmpi", "uneven")]
    with contextlib.ExitStack() as exit_stack:
        cluster = Cluster(1, exit_stack)
        launch = [*cluster.make_mpiexec_command("openmpi", 1), *options, *rank]
        result = cluster.login_host.execute_command(
            *variables, DARSHAN, "run", "-qo", "job.darshan", "--", *launch
        )
    assert result.stdout.startswith("yes\n")
    assert ParsedLog("job.darshan").get_ranks("POSIX", "shared") in ([0], [-1])


def run_remote_command(command, library=PRELOAD_LIBRARY, login="", launcher="prterun"):
    """Executes a remote shell with PRRTE's arguments. Returns the daemon's LD_PRELOAD, DARSHAN_JOBID, SITE and arguments."""
    write_script("prted", 'echo "$LD_PRELOAD|$DARSHAN_JOBID|$SITE|$*"')
    remote_shell = write_script(
        "ssh", f'shift; {login} exec env -u DARSHAN_JOBID LD_PRELOAD="$LOGIN_PRELOAD" bash -c "$*"'
    )
    arguments = ["node1", command, "--allow-run-as-root", "--prtemca", "ess", '"env"']
    start_launcher = f"""LD_PRELOAD={library} exec -a {launcher} bash -c 'exec "$@"' bash "$@" """
    environment = {"DARSHAN_JOBID": "a b;$c'\"", "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    result = run_command("bash", "-c", start_launcher, "bash", remote_shell, *arguments, env=environment)
    *variables, daemon_arguments = result.stdout.rstrip().split("|")
    assert daemon_arguments == "--allow-run-as-root --prtemca ess env"
    return variables


@pytest.mark.parametrize(
    "command",
    [
        "SITE=1;export SITE;./prted",
        "export SITE=1 && exec prted",
        " SITE=1 prted",
        "env 'X=a;b' SITE=1 prted",
    ],
)
def test_library_and_settings_reach_daemon(command):
    assert run_remote_command(command) == [str(PRELOAD_LIBRARY), "a b;$c'\"", "1"]


def test_remote_agent_without_a_shell_starts_daemon_with_library():
    daemon = write_script("prted", 'echo "$LD_PRELOAD|$DARSHAN_JOBID|$*"')
    agent = write_script("container-exec", "shift; exec env -u LD_PRELOAD -u DARSHAN_JOBID $@")
    start_launcher = """exec -a prterun bash -c 'exec "$@"' bash "$@" """
    arguments = [agent, "node1", f" {daemon}", "--prtemca", "ess", '"env"']
    environment = {"DARSHAN_JOBID": "NAME", "LD_PRELOAD": f"{LIBDIR}/darshan/preload/$LIB/libdarshan.so"}
    result = run_command("bash", "-c", start_launcher, "bash", *arguments, env=environment)
    assert result.stderr == ""
    assert result.stdout == f'{LIBDIR}/darshan/preload/libdarshan.so|NAME|--prtemca ess "env"\n'


def test_remote_preload_is_kept():
    assert run_remote_command("prted", login="LOGIN_PRELOAD=libm.so.6;")[0] == f"libm.so.6:{PRELOAD_LIBRARY}"
    assert run_remote_command("prted", login=f"LOGIN_PRELOAD={PRELOAD_LIBRARY};")[0] == str(PRELOAD_LIBRARY)


def test_host_without_library_starts_daemon_without_preload():
    Path("libdarshan.so").symlink_to(PRELOAD_LIBRARY)
    assert run_remote_command("prted", Path.cwd() / "libdarshan.so", login="rm libdarshan.so;")[0] == ""


def test_shell_function_as_agent_and_other_programs_are_unchanged():
    assert run_remote_command('site_agent() { SITE=1 "$@"; }; site_agent prted') == ["", "", "1"]
    assert run_remote_command("prted", launcher="python") == ["", "", ""]
