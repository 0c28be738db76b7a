"""Site installations: configured defaults, environment modules, the scheduler epilogue and the make targets."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, PREFIX, SOURCE, TIMEOUT_SECONDS, run_command
from linking import C_PROGRAM, assert_mpi_app_is_profiled, get_needed_libraries, run_with_modules
from logs import parse_counters


def sum_bytes_written(log, name):
    return sum(
        int(values["POSIX_BYTES_WRITTEN"])
        for (module, _, path), values in parse_counters(log).items()
        if module == "POSIX" and Path(path).name == name
    )


@pytest.mark.parametrize("option", ["-x HOME", "--mca mca_base_env_list HOME"])
def test_preload_module_applies_to_ranks_on_remote_hosts(option):
    """A mock of ssh starts Open MPI's daemon on this host, without the module's environment variables."""
    variables = "PATH=/usr/bin:/bin HOME=$HOME DARSHAN_MMAP_LOGPATH=$DARSHAN_MMAP_LOGPATH"
    Path("mock-ssh").write_text(f'#!/bin/sh\nshift\ntouch ssh-called\nexec env -i {variables} sh -c "$*"\n')
    Path("mock-ssh").chmod(0o755)
    host_options = "--mca plm_rsh_agent $PWD/mock-ssh --host localhost,127.0.0.9 --mca btl self,tcp"
    loopback_options = "--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo"
    run_command("mpicc", "-DUSE_MPI", C_PROGRAM, "-o", "app")
    variables_after_unload = run_with_modules(
        f"""module load darshan; DARSHAN_LOGFILE=log mpiexec -n 2 {host_options} {loopback_options} {option} ./app
        module unload darshan; echo "$LD_PRELOAD" """
    )
    assert Path("ssh-called").exists()
    assert sum_bytes_written("log", "mpi.dat") == 2000
    assert variables_after_unload == "\n"


def test_preload_module_keeps_the_launch_agents():
    names = "OMPI_MCA_orte_launch_agent PRTE_MCA_prte_launch_agent"
    script = f"export OMPI_MCA_orte_launch_agent=site-agent; module load darshan; printenv {names} || :"
    assert run_with_modules(script) == "site-agent\n"


def test_link_module_links_the_profiler_only_while_loaded():
    run_with_modules(
        f"""module load darshan-link; mpicc -DUSE_MPI {C_PROGRAM} -o app; pkg-config --exists darshan-runtime
        module unload darshan-link; mpicc -DUSE_MPI {C_PROGRAM} -o plain"""
    )
    assert_mpi_app_is_profiled()
    assert "libdarshan.so.0" not in get_needed_libraries("plain")


def test_cray_module_provides_working_link_flags():
    script = (
        f"module load darshan; mpicc -DUSE_MPI {C_PROGRAM} $(pkg-config --libs $PE_PKGCONFIG_LIBS) -o app"
    )
    run_with_modules(script, "craype-2.x/modulefiles")
    assert_mpi_app_is_profiled()


def test_epilogue_recovers_a_killed_job_and_always_exits_with_0():
    epilogue = PREFIX / "share/darshan-mmap-epilog.sh"
    Path("killed.c").write_text(
        "#include <fcntl.h>\n#include <signal.h>\n#include <unistd.h>\n"
        'int main(void) { write(creat("data", 0600), "12345", 5); raise(SIGKILL); }'
    )
    run_command(PREFIX / "bin/darshan", "cc", "--", "gcc", "-static", "killed.c")
    run_command("./a.out", status=-9, env={"DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGFILE": "log"})
    assert not Path("log").exists()
    run_command("env", "-i", f"DARSHAN_MMAP_LOGPATH={os.environ['DARSHAN_MMAP_LOGPATH']}", epilogue, cwd="/")
    assert sum_bytes_written("log", "data") == 5
    run_command(epilogue, env={"DARSHAN_MMAP_LOGPATH": "/no/such/directory"})


@pytest.mark.requires("build_tree")
def test_site_files_are_installed_without_the_tools():
    options = [f"--prefix={Path.cwd()}/prefix", "--disable-darshan-util", "--disable-dependency-tracking"]
    run_command(SOURCE / "configure", *options)
    run_command("make", "install-site-files")
    assert "-ldarshan-stub" in Path("prefix/share/mpi-profile/darshan-cc.conf").read_text()


@pytest.mark.requires("build_tree", "mpicc.mpich")
def test_configured_installation_from_the_tarball_works_without_its_source():
    cwd = Path.cwd()
    run_command("make", "-C", BUILD, "distdir", f"distdir={cwd}/source", f"top_distdir={cwd}/source")
    distributed_files = {str(path.relative_to("source")) for path in Path("source").rglob("*")}
    if (SOURCE / ".git").exists():
        assert set(run_command("git", "ls-files", cwd=SOURCE).stdout.split()) - distributed_files <= {
            ".gitignore"
        }
    options = f"""--prefix={cwd}/prefix --libdir={cwd}/prefix/lib64 CC=mpicc.mpich CFLAGS=-O0
        --with-log-path={cwd}/logs --with-log-path-by-env=SITE_LOGS,MORE_LOGS --with-jobid-env=SITE_JOB
        --with-username-env=SITE_USER --with-mem-align=16 --with-mod-mem=4 --with-name-mem=2
        --with-log-hints=a=b;c=d --with-zlib=/usr --enable-group-readable-logs --disable-stdio-mod
        --enable-rdtscp=1000 --disable-null-mod --disable-bgq-mod --enable-option-checking=fatal"""
    run_command("./configure", *options.split(), "--disable-dependency-tracking", cwd="source")
    run_command("make", "-j2", "install", cwd="source", timeout=4 * TIMEOUT_SECONDS)
    shutil.rmtree("source")

    assert get_needed_libraries("prefix/lib64/libdarshan.so") == ["libc.so.6"]
    assert "libmpi" not in run_command("ldd", "prefix/bin/darshan", "prefix/lib64/libdarshan.so").stdout
    queries = "--log-path --log-hints --cc --stdio-mod --posix-mod --group-readable-logs --zlib-path"
    values = run_command("prefix/bin/darshan-config", *queries.split()).stdout.split()
    assert values == [f"{cwd}/logs", "a=b;c=d", "mpicc.mpich", "no", "yes", "yes", "/usr"]

    Path("logs").mkdir()
    run_command("prefix/libexec/darshan/mpicc", "-DUSE_MPI", C_PROGRAM, "-o", "app")
    run_command("mpiexec", "-n", "2", "./app", env={"SITE_JOB": 77, "SITE_USER": "ada"})
    (log,) = Path("logs").glob("*/*/*/ada_app_id77-*.darshan")
    assert log.stat().st_mode & 0o777 == 0o440
    assert sum_bytes_written(log, "mpi.dat") == 2000
    records = parse_counters(log)
    assert "STDIO" not in {module for module, _, _ in records}
    assert records["POSIX", 0, f"{cwd}/posix.dat"]["POSIX_MEM_ALIGNMENT"] == "16"
    run_command("prefix/bin/darshan", "run", "-o", "run.darshan", "--", "mpiexec", "-n", "2", "./app")
    assert sum_bytes_written("run.darshan", "mpi.dat") == 2000


@pytest.mark.requires("build_tree")
def test_make_check_fails_with_a_message_without_pytest():
    result = run_command("make", "-sC", BUILD, "check-prerequisites", "PYTEST=no-such-pytest", status=2)
    assert 'the tests need pytest, but "no-such-pytest --version" failed' in result.stderr


def test_tests_do_not_write_into_the_log_directory_of_the_installation():
    """Runs a nested pytest on an installation whose build settings name a default log directory."""
    log_directory = Path("site-logs").resolve()
    settings_file = Path("prefix/share/darshan/build-settings")
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text(f"libdir=lib\nlog-path={log_directory}\nlog-path-by-env=SITE_LOGS\n")
    shutil.copy(SOURCE / "darshan-test/conftest.py", ".")
    Path("test_environment.py").write_text(
        "import os\n"
        "def test_environment(tmp_path):\n"
        "    assert os.environ['DARSHAN_LOGPATH'].startswith(str(tmp_path.parent))\n"
        "    assert not {'SITE_LOGS', 'DARSHAN_LOGFILE', 'DARSHAN_CONFIG_PATH'} & set(os.environ)\n"
    )
    site_variables = ["SITE_LOGS", "DARSHAN_LOGPATH", "DARSHAN_LOGFILE", "DARSHAN_CONFIG_PATH"]
    variables = [f"{name}={log_directory}" for name in site_variables]
    variables += ["TEST_PREFIX=prefix", f"PYTHONPATH={SOURCE}/darshan-test/support"]
    command = [sys.executable, "-B", "-m", "pytest", "-c", "/dev/null", "--rootdir=.", "--basetemp=tmp"]
    assert (
        "1 passed"
        in run_command("env", "-i", *variables, *command, "--confcutdir=.", "test_environment.py").stdout
    )
