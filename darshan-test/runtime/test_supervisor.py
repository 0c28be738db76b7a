"""`darshan run` is invisible to the command and to its caller: descriptors, signals, job control and process state."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import DARSHAN, TIMEOUT_SECONDS, run_command
from jobs import SYSTEM_PYTHON, ParsedLog, list_state_files

RUN = [str(DARSHAN), "run", "-o", "job.darshan", "--"]
QUIET_RUN = [str(DARSHAN), "run", "-q", "--"]


@contextlib.contextmanager
def start_job(script, interpreter="bash", **options):
    """Runs `script` under the supervisor, as the leader of a new process group. Its stdin and stdout are pipes by default."""
    options = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "bufsize": 0,
        "preexec_fn": os.setpgrp,
        **options,
    }
    with subprocess.Popen([*RUN, interpreter, "-c", script], **options) as job:
        try:
            yield job
        finally:
            job.kill()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition was not met before the timeout"
        time.sleep(0.005)


def read_until_eof(fd):
    data = b""
    with contextlib.suppress(OSError):  # A terminal reports EOF as EIO.
        while select.select([fd], [], [], TIMEOUT_SECONDS)[0]:
            if not (chunk := os.read(fd, 4096)):
                break
            data += chunk
        else:
            pytest.fail("no EOF before the timeout")
    return data


def finish_job(job, expected_status=0):
    job.stdin.close()
    assert job.wait(TIMEOUT_SECONDS) == expected_status


CHANNELS = {
    "pipe": os.pipe,
    "socket": lambda: [end.detach() for end in socket.socketpair()],
    "terminal": pty.openpty,
}


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("stream", ["stdout", "stderr", "other"])
def test_reader_gets_eof_when_command_closes_descriptor(stream, channel):
    reader, writer = CHANNELS[channel]()
    fd = {"stdout": 1, "stderr": 2}.get(stream, writer)
    options = {"pass_fds": [writer]} if stream == "other" else {stream: writer}
    with start_job(f"printf data >&{fd}; exec {fd}>&-; read; exit 4", **options) as job:
        os.close(writer)
        assert read_until_eof(reader) == b"data"
        finish_job(job, 4)
    if stream == "stderr" and channel != "socket":
        assert b"darshan: the log is" in read_until_eof(reader)
    os.close(reader)


def test_writer_gets_epipe_when_command_closes_stdin():
    with start_job("exec <&-; exec sleep inf") as job:
        poller = select.poll()
        poller.register(job.stdin, select.POLLERR)
        assert poller.poll(TIMEOUT_SECONDS * 1000)
        with pytest.raises(BrokenPipeError):
            job.stdin.write(b"x")


@pytest.mark.parametrize("is_stderr", [False, True])
def test_lock_is_released_when_command_closes_descriptor(is_stderr):
    with open("lock", "w") as locked_file:
        fcntl.flock(locked_file, fcntl.LOCK_EX)
        fd = 2 if is_stderr else locked_file.fileno()
        options = {"stderr": locked_file} if is_stderr else {"pass_fds": [fd]}
        with start_job(f"read; exec {fd}>&-; read; true", **options) as job:
            locked_file.close()
            run_command("flock", "-n", "lock", "true", status=1)
            job.stdin.write(b"\n")
            run_command("flock", "lock", "true")
            finish_job(job)


def test_messages_follow_output_in_shared_file_and_pipe():
    script = '"$@" sh -c "echo first; sleep 0.4"; echo last'
    piped = run_command("sh", "-c", script, "sh", *RUN, stderr=subprocess.STDOUT).stdout
    run_command("sh", "-c", f"exec >output 2>&1; {script}", "sh", *RUN)
    for output in (piped, Path("output").read_text()):
        assert "first\ndarshan: the log is" in output
        assert output.endswith("\nlast\n")


def test_full_stderr_pipe_does_not_block_exit():
    script = "import fcntl, os; os.write(2, bytes(fcntl.fcntl(2, fcntl.F_GETPIPE_SZ))); os._exit(4)"
    with start_job(script, SYSTEM_PYTHON, stderr=subprocess.PIPE) as job:
        finish_job(job, 4)


# Each value is Python code that sets up the process before it executes the command, and code of the command that prints that state.
INHERITED_STATES = {
    "signals": (
        """signal.signal(signal.SIGCHLD, signal.SIG_IGN); signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTSTP])""",
        "print(re.findall('Sig(?:Blk|Ign).*', open('/proc/self/status').read()))",
    ),
    "pending_signal": (
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1]); os.kill(os.getpid(), signal.SIGUSR1)",
        "print(signal.sigwait([signal.SIGUSR1]))",
    ),
    "alarm": ("signal.alarm(100000)", "print(signal.alarm(0) > 90000)"),
    "subreaper": (
        "ctypes.CDLL(None).prctl(36, 1)",
        "value = ctypes.c_int(); ctypes.CDLL(None).prctl(37, ctypes.byref(value)); print(value)",
    ),
    "limits_and_umask": (
        "os.umask(0o27); resource.setrlimit(resource.RLIMIT_STACK, (1 << 19, 1 << 20))",
        "print(os.umask(0), open('/proc/self/limits').read())",
    ),
    "closed_stdin_and_stderr": ("os.close(0); os.close(2)", "print(os.listdir('/proc/self/fd'))"),
    "posix_lock": (
        "os.dup2(fd := os.open('lock', os.O_RDWR | os.O_CREAT), 9); os.close(fd); fcntl.lockf(9, fcntl.LOCK_EX)",
        "print('POSIX' in open('/proc/self/fdinfo/9').read()); fcntl.lockf(9, fcntl.LOCK_EX | fcntl.LOCK_NB)",
    ),
    "environment": (
        "os.environ['EMPTY'] = ''",
        "print([item for item in os.environ.items() if item[0] not in ('LD_PRELOAD', 'DARSHAN_RUN')])",
    ),
}


@pytest.mark.parametrize("state", INHERITED_STATES)
def test_command_inherits_process_state(state):
    imports = "import ctypes, fcntl, os, re, resource, signal, sys\n"
    setup, query = INHERITED_STATES[state]
    caller = [SYSTEM_PYTHON, "-ISc", f"{imports}{setup}\nos.execv(sys.argv[1], sys.argv[1:])"]
    command = [SYSTEM_PYTHON, "-ISc", imports + query]
    expected = run_command(*caller, *command).stdout
    assert "False" not in expected
    assert run_command(*caller, *RUN, *command).stdout == expected
    assert ParsedLog("job.darshan").metadata["ending"] == "exit 0"


def test_script_without_interpreter_line_runs():
    Path("script").write_text('echo "$1"; exit 4')
    Path("script").chmod(0o755)
    assert run_command(*RUN, "./script", "text", status=4).stdout == "text\n"
    Path("script").chmod(0o644)
    assert "Permission denied" in run_command(*RUN, "./script", status=126).stderr


@pytest.mark.parametrize(
    "signal_number",
    [signal.SIGSEGV, signal.SIGTSTP, signal.SIGPIPE, signal.SIGCHLD],
    ids=lambda number: number.name,
)
@pytest.mark.parametrize("send_signal", [os.kill, os.killpg])
def test_signal_is_delivered_once(send_signal, signal_number):
    """Signal 41 has a higher number, and so is delivered last. A second delivery would be pending by then."""
    script = f"""import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [{signal_number:d}, 41])
print(flush=True)
print(signal.sigwait([{signal_number:d}]) == {signal_number:d}, flush=True)
print(signal.sigwait([{signal_number:d}, 41]))"""
    with start_job(script, SYSTEM_PYTHON) as job:
        job.stdout.readline()
        wait_until(lambda: len(list_children(job.pid)) == 2)  # the command and the signal probe
        send_signal(job.pid, signal_number)
        assert job.stdout.readline() == b"True\n"
        job.send_signal(41)
        assert job.stdout.readline() == b"41\n"
        finish_job(job)


def list_children(pid):
    parent_line = f"\nPPid:\t{pid}\n"
    children = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            children += [path.parent.name] * (parent_line in path.read_text())
    return children


def test_signal_of_command_to_its_parent_reaches_caller():
    script = """trap 'echo received' USR1; "$@" bash -c 'kill -USR1 $PPID; until test -e received; do sleep 0.01; done' &
        wait; touch received; wait"""
    assert run_command("bash", "-c", script, "bash", *QUIET_RUN).stdout == "received\n"


@pytest.mark.parametrize("target", ["supervisor", "command", "group"])
@pytest.mark.parametrize("stop_signal", [signal.SIGSTOP, signal.SIGTSTP], ids=lambda number: number.name)
def test_caller_sees_stop_of_command_until_it_is_continued(stop_signal, target):
    with start_job(f"echo $$; kill -{stop_signal:d} $$; exit 4") as job:
        command_pid = int(job.stdout.readline())
        assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == stop_signal
        os.kill({"supervisor": job.pid, "command": command_pid, "group": -job.pid}[target], signal.SIGCONT)
        finish_job(job, 4)


def test_command_that_creates_process_group_keeps_terminal():
    """timeout calls setpgid(0, 0), which has no effect in the group leader that an interactive shell starts."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(
            DARSHAN, [*QUIET_RUN, "timeout", "900", "sh", "-c", 'read line; echo "got $line"; exec sleep inf']
        )
    os.write(terminal, b"text\n")
    output = b""
    while b"got text" not in output:
        assert select.select([terminal], [], [], TIMEOUT_SECONDS)[0]
        output += os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (-signal.SIGINT, 128 + signal.SIGINT)
    os.close(terminal)


@pytest.mark.requires("root")
def test_supervisor_as_init_process_reaps_orphans():
    script = "orphan=$(true & echo $!); while test -e /proc/$orphan; do sleep 0.01; done; exit 4"
    run_command("unshare", "--pid", "--fork", "--mount-proc", *QUIET_RUN, "sh", "-c", script, status=4)


def test_unusable_log_path_is_refused_only_if_given_as_option():
    long_path = "/" + "x" * 5000
    assert "cannot convert" in run_command(DARSHAN, "run", "-o", long_path, "touch", "out", status=1).stderr
    assert not Path("out").exists()
    script = 'mkdir removed; cd removed; rmdir ../removed; "$@" sh -c "exit 4"'
    assert (
        "the command runs without the profiler"
        in run_command("sh", "-c", script, "sh", *QUIET_RUN, status=4).stderr
    )


@pytest.mark.requires("root", "mount_namespace", "fuse")
def test_unresponsive_log_directory_does_not_change_command(state_directory):
    Path("logs").mkdir()
    script = """exec 9<>/dev/fuse; mount -i -n -c -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 none "$PWD/logs" || exit
        "$@" sh -c 'echo data >out; exit 4' 9>&-"""
    stderr = run_command(
        "unshare", "--mount", "bash", "-c", script, "bash", DARSHAN, "run", "-o", "logs/job.darshan", status=4
    ).stderr
    assert "the file system does not respond; the state files are kept" in stderr
    run_command(DARSHAN, "recover")
    log = ParsedLog("logs/job.darshan")
    assert (log.get_bytes_written("out"), log.metadata["ending"]) == (5, "exit 4")
    assert not list_state_files(state_directory)
