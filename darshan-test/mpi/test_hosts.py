"""MPI jobs on four simulated hosts. The logs are read with PyDarshan."""

import collections
import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import Cluster
from harness import DARSHAN, PREFIX, PRELOAD_LIBRARY, SOURCE, TIMEOUT_SECONDS, run_command
from jobs import make_mpi_command

pytestmark = pytest.mark.requires("virtual_hosts", "python:darshan")
DARSHAN_RUN = [DARSHAN, "run", "-o", "logs/job.darshan", "--"]
LOGIN_HOST = -1  # the login host's index in Cluster.all_hosts
# Makes PMIx fetch each key on demand, instead of distributing all keys during MPI_Init.
# pmix_base_async_modex stays off: with it, Open MPI 4.1's MPI_Init can fail under load, even without a profiler.
DIRECT_MODEX_OPTIONS = ["--mca", "pmix_base_collect_data", 0]
NO_RANKS_WARNING = "None of the launcher's ranks is in this log"


@pytest.fixture
def cluster():
    Path("logs").mkdir()
    with contextlib.ExitStack() as exit_stack:
        yield Cluster(4, exit_stack)


def make_module_prefix(cluster, log_directory="logs"):
    """Returns a command prefix that loads the darshan environment module, and sets the site's log directory."""
    cluster.set_login_environment(DARSHAN_LOGPATH=Path.cwd() / log_directory)
    script = f'. /usr/share/lmod/lmod/init/bash; module use {PREFIX}/share/modulefiles; module load darshan; exec "$@"'
    return ["bash", "-c", script, "bash"]


def make_profiled_launcher(cluster, mode, mpi, ranks_per_host):
    """Returns the command prefix that launches a profiled MPI job.

    `mode` is "module", "run" (`darshan run mpiexec`) or "run_per_rank" (`mpiexec darshan run`).
    """
    mpiexec = cluster.make_mpiexec_command(mpi, ranks_per_host)
    if mode == "module":
        return make_module_prefix(cluster) + mpiexec
    return DARSHAN_RUN + mpiexec if mode == "run" else mpiexec + DARSHAN_RUN


def list_log_files(directory):
    """Returns all files below `directory`, and also hidden directories, which hold temporary files."""
    return sorted(path for path in Path(directory).rglob("*") if not path.is_dir() or path.name[0] == ".")


def list_cluster_state_files(hosts):
    return [path for host in hosts for path in host.find_state_files()]


class PyDarshanLog:
    """Reads the log in `directory` with PyDarshan. The log must be the directory's only file."""

    def __init__(self, directory="logs"):
        import darshan

        (self.path,) = list_log_files(directory)
        self.report = darshan.DarshanReport(str(self.path))
        self.job = self.report.metadata["job"]
        self.metadata = self.job["metadata"]

    def get_bytes_written(self, module="POSIX"):
        """Returns {base name of file: {rank: bytes}}."""
        index = self.report.counters[module]["counters"].index(f"{module.replace('-', '')}_BYTES_WRITTEN")
        files = collections.defaultdict(dict)
        for record in self.report.records[module].to_numpy():
            name = Path(self.report.name_records[record["id"]]).name
            assert record["rank"] not in files[name]
            files[name][record["rank"]] = record["counters"][index]
        return files

    def assert_uneven_job(self, rank_count, present_ranks=None):
        """Checks the records of the case "uneven" of mpi-jobs.c. By default, all ranks must be present."""
        ranks = range(rank_count) if present_ranks is None else present_ranks
        files, shared_bytes = self.get_bytes_written(), {rank: 1000 * (rank + 1) for rank in ranks}
        assert self.job["nprocs"] == rank_count
        assert "mpi-jobs" in self.report.metadata["exe"].split()[0]
        assert files["shared"] == (
            {-1: sum(shared_bytes.values())} if present_ranks is None else shared_bytes
        )
        assert files["even"] == {rank: 20 for rank in ranks if rank % 2 == 0}
        per_rank_files = {
            name: bytes_by_rank for name, bytes_by_rank in files.items() if name.startswith("own")
        }
        assert per_rank_files == {f"own{rank}": {rank: 10} for rank in ranks}
        heatmap_bytes = self.report.heatmaps["POSIX"].to_df(["write"]).values.sum()
        assert heatmap_bytes == sum(sum(bytes_by_rank.values()) for bytes_by_rank in files.values())
        assert ("missing_ranks" in self.metadata) == (present_ranks is not None)

    def assert_uneven_trace(self, rank_count):
        """Checks the DXT records of the file "shared", for a job with two ranks on each host."""
        actual = sorted(
            (record["rank"], record["hostname"], [segment["offset"] for segment in record["write_segments"]])
            for record in self.report.records["DXT_POSIX"]
            if self.report.name_records[record["id"]].endswith("/shared")
        )
        assert actual == [
            (rank, f"node{rank // 2}", [100000 * rank + 1000 * i for i in range(rank + 1)])
            for rank in range(rank_count)
        ]

    def get_missing_ranks_warning(self):
        report = json.loads(run_command(DARSHAN, "report", "--json", self.path).stdout)
        return "".join(warning["text"] for warning in report["gaps"] if warning["kind"] == "ranks")


def run_concurrent_recovery(hosts, *options):
    """Runs two `darshan recover` processes on each host at once, as when an epilog and a user both run it."""
    commands = [host.wrap_command(DARSHAN, "recover", *options) for host in hosts * 2]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert {process.wait(TIMEOUT_SECONDS) for process in processes} == {0}
    assert list_cluster_state_files(hosts) == []


def run_job_and_kill_host(cluster, launch_host, failing_host, command):
    """Kills `failing_host` once all ranks have written, and returns the job's stderr.

    The launcher detects the failure and terminates the job. Any remaining processes are then killed, as a
    scheduler would kill them.
    """
    with subprocess.Popen(
        launch_host.wrap_command(*command), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        assert job.stdout.readline() == b"\n"
        failing_host.kill_processes()
        assert job.wait(TIMEOUT_SECONDS) != 0
        for host in cluster.all_hosts:
            host.kill_processes()
        return job.stderr.read().decode()


@pytest.mark.parametrize(
    "mpi, mode", [("openmpi", "module"), ("openmpi", "run_per_rank"), ("mpich", "module"), ("mpich", "run")]
)
def test_job_on_four_hosts_writes_one_complete_log(cluster, mpi, mode):
    mpiexec = make_profiled_launcher(cluster, mode, mpi, 2)
    cluster.compute_hosts[0].execute_command(*mpiexec, *make_mpi_command(mpi, "posix_and_mpiio"))
    log = PyDarshanLog()
    log.assert_uneven_job(8)
    assert log.get_bytes_written("MPI-IO") == {"mpiio": {-1: 400}}
    assert log.get_missing_ranks_warning() == ""
    mtime_ns = log.path.stat().st_mtime_ns
    run_concurrent_recovery(cluster.compute_hosts)
    assert PyDarshanLog().path.stat().st_mtime_ns == mtime_ns, "recover must not rewrite a complete log"


def test_job_with_64_ranks_writes_one_complete_log(cluster):
    mpiexec = cluster.make_mpiexec_command("openmpi", 16)
    cluster.compute_hosts[0].execute_command(
        DARSHAN, "run", "-o", "logs", "--", *mpiexec, *make_mpi_command("openmpi", "uneven")
    )
    log = PyDarshanLog()
    log.assert_uneven_job(64)
    assert "_mpi-jobs" in log.path.name
    assert log.metadata["ending"] == "exit 0"


@pytest.mark.parametrize(
    "options", [["-x", "HOME"], ["--mca", "mca_base_env_list", "HOME"], ["--prefix", "/usr"]]
)
def test_settings_reach_remote_ranks_with_any_open_mpi_forwarding_option(cluster, options):
    mpiexec = [*make_profiled_launcher(cluster, "run", "openmpi", 2), *options]
    cluster.compute_hosts[0].execute_command(
        "DXT_ENABLE_IO_TRACE=1", *mpiexec, *make_mpi_command("openmpi", "uneven")
    )
    log = PyDarshanLog()
    log.assert_uneven_job(8)
    log.assert_uneven_trace(8)


@pytest.mark.parametrize("launch_index", [0, LOGIN_HOST])
@pytest.mark.parametrize("mode", ["module", "run"])
def test_log_directory_that_exists_only_on_host_of_rank_0(cluster, mode, launch_index):
    first_host, *other_hosts = cluster.all_hosts
    first_host.get_external_path("/tmp/logs").mkdir()
    if mode == "module":
        prefix = make_module_prefix(cluster, "/tmp/logs")
    else:
        prefix = [DARSHAN, "run", "-o", "/tmp/logs/j.darshan", "--"]
    command = [*prefix, *cluster.make_mpiexec_command("openmpi", 1), *make_mpi_command("openmpi", "uneven")]
    stderr = cluster.all_hosts[launch_index].execute_command(*command).stderr
    assert ("cannot write" in stderr) == ((mode, launch_index) == ("run", LOGIN_HOST))
    PyDarshanLog(first_host.get_external_path("/tmp/logs")).assert_uneven_job(4)
    assert [host.name for host in other_hosts if host.get_external_path("/tmp/logs").exists()] == []


def test_log_directory_that_exists_only_on_launch_host(cluster):
    login_host, compute_hosts = cluster.login_host, cluster.compute_hosts
    login_host.get_external_path("/tmp/logs").mkdir()
    command = [*cluster.make_mpiexec_command("openmpi", 1), *make_mpi_command("openmpi", "uneven")]
    stderr = login_host.execute_command(DARSHAN, "run", "-o", "/tmp/logs/j.darshan", "--", *command).stderr
    assert "rank 0 cannot write /tmp/logs/j.darshan" in stderr
    assert NO_RANKS_WARNING in stderr
    assert "--into" in compute_hosts[0].execute_command(DARSHAN, "recover", status=1).stderr
    shutil.copy(login_host.get_external_path("/tmp/logs/j.darshan"), "logs")
    run_concurrent_recovery(compute_hosts, "--into", "logs")
    log = PyDarshanLog()
    log.assert_uneven_job(4)
    assert log.metadata["ending"] == "exit 0"


@pytest.mark.parametrize("mode", ["module", "run", "run_per_rank"])
def test_io_outside_mpi_on_remote_hosts_is_added_to_log(cluster, mode):
    mpiexec = make_profiled_launcher(cluster, mode, "openmpi", 1)
    cluster.compute_hosts[0].execute_command(*mpiexec, *make_mpi_command("openmpi", "outside_mpi"))
    if mode != "run_per_rank":
        run_concurrent_recovery(cluster.compute_hosts)
    log = PyDarshanLog()
    files = log.get_bytes_written()
    assert files["before"] == {-1: 400}
    assert files["during"] == {-1: 1200}
    assert files["after"] == {-1: 2800}
    assert files["forked"] == {1: 500}
    assert files["spawned"] == {1: 6}
    assert log.job["nprocs"] == 4
    assert log.get_missing_ranks_warning() == ""
    assert list_cluster_state_files(cluster.compute_hosts) == []


@pytest.mark.parametrize(
    "mpi, mode, launch_index, failing_index, recovery_order",
    [
        ("openmpi", "run", 0, 2, []),
        ("openmpi", "run", 0, 0, [3, 1, 2, 0]),
        ("openmpi", "run", LOGIN_HOST, 0, [2, 0, 3, 1]),
        ("openmpi", "module", 0, 3, []),
        ("openmpi", "run_per_rank", 0, 1, []),
        ("mpich", "run", 0, 2, [2, 3, 1]),
    ],
)
def test_recover_completes_log_after_host_failure(
    cluster, mpi, mode, launch_index, failing_index, recovery_order
):
    hosts = cluster.all_hosts
    cluster.set_login_environment(DXT_ENABLE_IO_TRACE=1)
    command = make_profiled_launcher(cluster, mode, mpi, 2) + make_mpi_command(mpi, "host_failure")
    run_job_and_kill_host(cluster, hosts[launch_index], hosts[failing_index], command)
    for index in recovery_order:
        hosts[index].execute_command(DARSHAN, "recover")
    run_concurrent_recovery(hosts)
    log = PyDarshanLog()
    log.assert_uneven_job(8)
    log.assert_uneven_trace(8)
    assert log.metadata["ending"] != "exit 0"
    assert log.get_missing_ranks_warning() == ""


@pytest.mark.parametrize(
    "mode, launch_index, failing_index, expected_warning",
    [
        ("run", 0, 2, "This log lacks 6 of the job's 8 ranks (ranks 2-7)"),
        ("run", LOGIN_HOST, 0, NO_RANKS_WARNING),
        ("module", LOGIN_HOST, 0, None),
    ],
)
def test_ranks_of_unrecovered_host_are_listed_as_missing(
    cluster, mode, launch_index, failing_index, expected_warning
):
    hosts = cluster.all_hosts
    command = make_profiled_launcher(cluster, mode, "openmpi", 2) + make_mpi_command(
        "openmpi", "host_failure"
    )
    stderr = run_job_and_kill_host(cluster, hosts[launch_index], hosts[failing_index], command)
    if expected_warning:
        assert expected_warning in stderr
    run_concurrent_recovery([host for host in hosts if host is not hosts[failing_index]])
    log = PyDarshanLog()
    log.assert_uneven_job(8, [rank for rank in range(8) if rank // 2 != failing_index])
    missing_ranks = f"{2 * failing_index}-{2 * failing_index + 1}"
    assert log.metadata["missing_ranks"] == missing_ranks
    assert log.metadata["missing_rank_count"] == "2"
    assert f"lacks 2 of the job's 8 ranks (ranks {missing_ranks})" in log.get_missing_ranks_warning()


def make_local_preload_launcher(cluster, ranks_per_host):
    """Returns an Open MPI launcher command that preloads the library only on the launcher's own host."""
    variables = [f"LD_PRELOAD={PRELOAD_LIBRARY}", f"DARSHAN_LOGPATH={Path.cwd()}/logs"]
    mpiexec = cluster.make_mpiexec_command("openmpi", ranks_per_host)
    return [*variables, *mpiexec, "--launch-agent", "env -u LD_PRELOAD orted"]


def test_preload_on_one_host_only_writes_one_log(cluster):
    command = [*make_local_preload_launcher(cluster, 2), *make_mpi_command("openmpi", "wildcard_receive")]
    assert cluster.compute_hosts[0].execute_command(*command).stderr == ""
    log = PyDarshanLog()
    log.assert_uneven_job(8, [0, 1])
    assert log.metadata["missing_ranks"] == "2-7"


@pytest.mark.parametrize(
    "mpi, options, host_index", [("openmpi", [], 0), ("openmpi", DIRECT_MODEX_OPTIONS, 2), ("mpich", [], 2)]
)
def test_host_without_library_does_not_hang_job(cluster, mpi, options, host_index):
    cluster.compute_hosts[host_index].execute_command("mount", "-t", "tmpfs", "none", PRELOAD_LIBRARY.parent)
    mpiexec = [*make_profiled_launcher(cluster, "run", mpi, 2), *options]
    cluster.login_host.execute_command(*mpiexec, *make_mpi_command(mpi, "wildcard_receive"))
    log = PyDarshanLog()
    log.assert_uneven_job(8, [rank for rank in range(8) if rank // 2 != host_index])
    assert log.metadata["missing_ranks"] == f"{2 * host_index}-{2 * host_index + 1}"


def test_mpmd_launch_with_all_ranks_profiled_writes_one_log(cluster):
    job, mpiexec = make_mpi_command("openmpi", "wildcard_receive"), cluster.make_mpiexec_command("openmpi", 1)
    mpiexec[mpiexec.index("-n") + 1] = 2
    host_options = mpiexec[mpiexec.index("--host") :]
    command = [*mpiexec, *DIRECT_MODEX_OPTIONS, *job, ":", "-n", 2, *host_options, *job]
    cluster.compute_hosts[0].execute_command(*make_module_prefix(cluster), *command)
    PyDarshanLog().assert_uneven_job(4)


def test_static_runtime_with_preload_on_one_host_writes_one_log(cluster):
    source = SOURCE / "darshan-test/programs/mpi-jobs.c"
    run_command(DARSHAN, "cc", "--static", "--", "mpicc.openmpi", "-D_GNU_SOURCE", source, "-o", "mpi-jobs")
    cluster.set_login_environment(DARSHAN_LOGPATH=Path.cwd() / "logs")
    cluster.compute_hosts[0].execute_command(*make_local_preload_launcher(cluster, 1), "./mpi-jobs", "uneven")
    PyDarshanLog().assert_uneven_job(4)
