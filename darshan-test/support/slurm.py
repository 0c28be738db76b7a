"""Runs a real Slurm on the simulated hosts of cluster.py: the controller on the login host, and two nodes."""

import time
from pathlib import Path

from cluster import Cluster
from harness import TIMEOUT_SECONDS

CONFIGURATION = """ClusterName=test
SlurmctldHost={controller}
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}
SlurmctldPidFile={directory}/slurmctld.pid
SlurmctldLogFile={directory}/slurmctld.log
SlurmdSpoolDir=/tmp/slurmd
SlurmdPidFile={directory}/%n.pid
SlurmdLogFile={directory}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
MailProg=/bin/true
NodeName=node[0-1] CPUs=16
PartitionName=all Nodes=ALL Default=YES
"""


class SlurmCluster(Cluster):
    """The daemons keep their files in ./slurm, and end with the hosts' namespaces."""

    def __init__(self, exit_stack):
        super().__init__(2, exit_stack)
        directory = Path("slurm").resolve()
        directory.mkdir()
        (directory / "slurm.conf").write_text(
            CONFIGURATION.format(controller=self.login_host.name, directory=directory)
        )
        # No plug-in uses cgroups, but slurmd loads the one that it detects, and that for v2 needs systemd.
        (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (directory / "munge.key").write_bytes(bytes(range(128)))
        (directory / "munge.key").chmod(0o400)
        self.set_login_environment(SLURM_CONF=directory / "slurm.conf")
        munge_files = {
            "socket": "socket",
            "key-file": "key",
            "log-file": "log",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        munge_options = [f"--{option}={directory}/munge.{suffix}" for option, suffix in munge_files.items()]
        self.login_host.execute_command("munged", "--force", *munge_options)
        self.login_host.execute_command("slurmctld", "-c")
        for host in self.compute_hosts:
            host.execute_command("slurmd")
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.login_host.execute_command("sinfo", "-h", "-t", "idle", "-o", "%D").stdout != "2\n":
            assert time.monotonic() < deadline, f"the nodes have not become idle; see the logs in {directory}"
            time.sleep(0.1)

    def run_step(self, plugin, rank_commands, **variables):
        """Runs each of `rank_commands` as one rank, with the first half of the ranks on the first node."""
        lines = [f"{rank} {' '.join(map(str, command))}\n" for rank, command in enumerate(rank_commands)]
        Path("ranks.conf").write_text("".join(lines))
        return self.login_host.execute_command(
            *(f"{name}={value}" for name, value in variables.items()),
            *("srun", f"--mpi={plugin}", "-N2", f"-n{len(lines)}", "--multi-prog", "ranks.conf"),
        )
