"""Simulates several hosts on one machine with Linux namespaces.

Each host has its own network stack, host name, /tmp and /dev/shm. A bridge in one more network namespace
connects them. The namespaces are anonymous: each is kept alive by a process that reads a pipe from the test,
so they disappear even if the test is killed.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import jobs
from harness import SOURCE, program_directory, run_command

SEARCH_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
NAMESPACE_OPTIONS = ["--net", "--mount", "--uts"]
# These replace a site's MPI configuration. The cores are oversubscribed, so ranks must not busy-wait.
# MPICH 4.0 hangs in MPI_Finalize with UCX's TCP transport, even without a profiler, so it uses shared memory.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": 0,
    "UCX_TLS": "self,sysv",
}
# The arguments are the host name, and then the directories below /tmp that all hosts share.
HOST_SETUP_SCRIPT = """hostname "$1" && mount --bind hosts /etc/hosts && mount -t tmpfs none /dev/shm && shift &&
    mount -t tmpfs none private &&
    for shared; do mkdir -p "private${shared#/tmp}" && mount --bind "$shared" "private${shared#/tmp}" || exit; done &&
    mount --rbind private /tmp"""


class Namespaces:
    """A new network, mount and UTS namespace, in which `setup_script` has run."""

    def __init__(self, setup_script, *arguments, **options):
        self.holder_process = subprocess.Popen(
            [
                "unshare",
                *NAMESPACE_OPTIONS,
                "sh",
                "-c",
                f"{setup_script} && echo && exec cat",
                "sh",
                *arguments,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": SEARCH_PATH},
            **options,
        )
        assert self.holder_process.stdout.readline(), f"the namespace setup script failed: {setup_script}"
        self.pid = self.holder_process.pid
        self.network_namespace = os.readlink(f"/proc/{self.pid}/ns/net")
        settings = [f"{name}={value}" for name, value in MPI_SETTINGS.items()]
        clean_environment = ["env", "-i", f"PATH={SEARCH_PATH}", "HOME=/tmp", *settings]
        self.login_prefix = ["nsenter", f"--target={self.pid}", *NAMESPACE_OPTIONS, *clean_environment]

    def wrap_command(self, *command):
        """Returns a command that runs `command` in the namespaces, in the current directory."""
        return [str(word) for word in (*self.login_prefix, "env", "-C", Path.cwd(), *command)]

    def execute_command(self, *command, **options):
        return run_command(*self.wrap_command(*command), **options)

    def get_external_path(self, path):
        """Returns the path by which the test can access the absolute `path` of the mount namespace."""
        return Path(f"/proc/{self.pid}/root{path}")

    def list_pids(self):
        """Returns the processes in the network namespace, except the holder process."""
        pids = []
        for link in Path("/proc").glob("[0-9]*/ns/net"):
            with contextlib.suppress(OSError):
                if os.readlink(link) == self.network_namespace and int(link.parts[2]) != self.pid:
                    pids.append(int(link.parts[2]))
        return pids

    def kill_processes(self):
        """Simulates a crash of the host. All processes are stopped first, so that none reacts to another's exit."""
        while pids := self.list_pids():
            for signal_number in (signal.SIGSTOP, signal.SIGKILL):
                for pid in pids:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal_number)
            time.sleep(0.02)

    def close(self):
        self.kill_processes()
        self.holder_process.communicate()


class Host(Namespaces):
    def __init__(self, name, setup_directory, shared_directories):
        below_tmp = [path for path in shared_directories if path.is_relative_to("/tmp")]
        super().__init__(HOST_SETUP_SCRIPT, name, *below_tmp, cwd=setup_directory)
        self.name = name

    def find_state_files(self):
        return sorted(self.get_external_path("/tmp").glob("darshan-*/*.ledger"))


class Cluster:
    """Simulates `compute_count` compute hosts and one login host, which all share the current directory.

    If Open MPI's launcher runs on a compute host, it places the first ranks on that host.
    """

    def __init__(self, compute_count, exit_stack):
        directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="cluster-")))
        addresses = {f"node{index}": f"10.0.0.{index + 1}" for index in range(compute_count + 1)}
        (directory / "private").mkdir()
        (directory / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"{address} {name}\n" for name, address in addresses.items())
        )
        switch = Namespaces("ip link add switch up type bridge")
        exit_stack.callback(switch.close)
        self.all_hosts = []
        for name, address in addresses.items():
            host = Host(name, directory, [directory, Path.cwd(), Path(program_directory.name), SOURCE])
            exit_stack.callback(host.close)
            switch.execute_command(
                *f"ip link add {name} up master switch type veth peer eth0 netns {host.pid}".split()
            )
            ip_commands = f"addr add {address}/24 dev eth0\nlink set eth0 up\nlink set lo up\n"
            host.execute_command("ip", "-batch", "-", input=ip_commands)
            self.all_hosts.append(host)
        *self.compute_hosts, self.login_host = self.all_hosts
        self.remote_shell = directory / "remote-shell"
        self.set_login_environment()

    def set_login_environment(self, **variables):
        """Adds `variables` to the initial environment of every host, and writes the script that replaces ssh."""
        for host in self.all_hosts:
            host.login_prefix += [f"{name}={value}" for name, value in variables.items()]
        cases = "".join(
            f'{host.name}) shift; exec {" ".join(host.login_prefix)} sh -c "$*";;\n'
            for host in self.all_hosts
        )
        self.remote_shell.write_text(f"#!/bin/sh\ncase $1 in\n{cases}esac\nexit 255\n")
        self.remote_shell.chmod(0o755)

    def make_mpiexec_command(self, mpi, ranks_per_host):
        """Returns the launcher command that starts `ranks_per_host` ranks on each compute host, in order."""
        slots = ",".join(f"{host.name}:{ranks_per_host}" for host in self.compute_hosts)
        options = {
            "openmpi": ["--mca", "plm_rsh_agent", self.remote_shell, "--host", slots],
            "mpich": ["-launcher", "rsh", "-launcher-exec", self.remote_shell, "-hosts", slots],
        }
        return [*jobs.make_launcher_command(mpi, ranks_per_host * len(self.compute_hosts)), *options[mpi]]
