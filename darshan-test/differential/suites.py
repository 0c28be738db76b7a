"""The test suites of other projects, as shell scripts that run in an empty directory."""

import re
from dataclasses import dataclass

from environments import HDF5_PROGRAM_DIRECTORY

EXIT_STATUS_OUTCOME = r"^(?P<id>\S+): exit status (?P<outcome>\d+)$"
PYTEST_OUTCOME = r"^(?P<id>\S*::.+?) (?P<outcome>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b"
UNITTEST_OUTCOME = (
    r"^(?P<id>\w+ \([\w.]+\))(?:\n.*)?? \.\.\. (?P<outcome>ok|FAIL|ERROR|skipped|expected failure)"
)
TAP_OUTCOME = r"^(?P<outcome>ok|not ok) \d+ (?P<id>\S+)"
SUCCESSFUL_OUTCOMES = {"0", "PASSED", "ok"}


@dataclass(frozen=True)
class Suite:
    script: str
    # A regular expression that matches the report of one test, with the groups `id` and `outcome`.
    outcome_pattern: str = EXIT_STATUS_OUTCOME
    # Regular expressions for the parts of the output and of file names that differ between two bare runs.
    variable_patterns: tuple[str, ...] = ()
    # The modules that the logs of a profiled run must have. They prove that the profiler was active.
    modules: tuple[str, ...] = ("POSIX",)
    # The keys of REQUIREMENTS that the suite needs when it runs on the host's packages.
    host_requirements: tuple[str, ...] = ()

    @property
    def is_mpi(self):
        return "mpiexec" in self.script

    def normalize(self, text):
        for pattern in self.variable_patterns:
            text = re.sub(pattern, "*", text, flags=re.MULTILINE)
        return text


def make_loop(names, command):
    """Returns a script that runs `command` with $name set to each of `names`, and prints its exit status."""
    return f'for name in {" ".join(names.split())}; do {command}; echo "$name: exit status $?"; done'


def make_mpi_script(rank_count, command):
    """Returns a script that runs `command` on `rank_count` ranks. Each rank has its own output stream."""
    redirection = ">>/tmp/streams/rank$PMI_RANK$OMPI_COMM_WORLD_RANK 2>&1"
    return f"""mpiexec -n {rank_count} sh -c 'exec "$@" {redirection}' sh {command}"""


ADDRESS = r"0x[0-9a-f]{6,}"
TEMPORARY_NAME = r"tmp[a-z0-9_]{8}"
THREAD_OR_RANDOM_NAME = r"((?<=-)\d{12,}|(?<=TestCase)\w{8})(?=\.h5)"
# pytest centers its last line, so the padding depends on the duration.
DURATION = r"(?<= in )[\d.]+s.*|=+(?= \d+ (?:passed|failed))"
HDF5_MODULES = ("POSIX", "H5F", "H5D")
PYTEST = (
    "python3 -m pytest -v --assert=plain --tb=no -rN --disable-warnings -p no:cacheprovider"
    " -o console_output_style=classic"
)


def make_pytest_suite(arguments, modules=HDF5_MODULES, setup=":", **options):
    script = f"{setup}; {PYTEST} --basetemp=files {arguments}"
    patterns = (DURATION, TEMPORARY_NAME, THREAD_OR_RANDOM_NAME, ADDRESS)
    return Suite(script, PYTEST_OUTCOME, patterns, modules, **options)


def make_cpython_suite(names):
    arguments = " ".join(f"test.test_{name}" for name in names.split())
    patterns = (DURATION, TEMPORARY_NAME, ADDRESS, r"(?<=@test_)\d+")
    return Suite(
        f"python3 -m unittest -v -b {arguments}",
        UNITTEST_OUTCOME,
        patterns,
        host_requirements=("cpython_tests",),
    )


def make_stress_suite(stressors, operation_count, options=""):
    command = f"stress-ng --quiet --verify --timeout 600 --$name 1 --$name-ops {operation_count} {options}"
    return Suite(
        make_loop(stressors, command),
        variable_patterns=(r"(?<=\[)\d+(?=\])",),
        host_requirements=("stress-ng",),
    )


# Ranks poll, so collective calls are slow on busy cores, and only some of the tests run on two ranks.
# Open MPI's components pt2pt and ucx print warnings whose text depends on timing.
MPI4PY_MODULES = "attributes comm environ errhandler file info io request session status threads"
MPI4PY_SCRIPT = f"""
    export OMPI_MCA_pml=ob1 OMPI_MCA_osc=^pt2pt,ucx PYTHONPATH=$SOURCES/mpi4py/test
    for name in {MPI4PY_MODULES}; do [ -e $PYTHONPATH/test_$name.py ] && modules="$modules test_$name"; done
    {make_mpi_script(1, "python3 -m unittest -v $modules")} &&
    {make_mpi_script(2, "python3 -m unittest -v -k test_file -k test_session -k '*WriteAtAll' $modules")}"""
COLLECTIVE_WRITE = """
from mpi4py import MPI
rank = MPI.COMM_WORLD.rank
file = MPI.File.Open(MPI.COMM_WORLD, "output", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(1000 * rank, bytes([rank + 1]) * 1000)
file.Close()
print("rank", rank)"""
GLIB_TESTS = """
    async-close-output-stream async-splice-output-stream dir environment fileutils g-file g-file-info
    gsubprocess io-channel keyfile mappedfile module-test-library module-test-plugin once private readwrite
    spawn-multithreaded spawn-path-search spawn-singlethread thread unix unix-fd unix-streams"""
# The suites remove most of their files. This script keeps them.
COREUTILS_SCRIPT = """
    check() { "$@"; echo "$1: exit status $?" >&2; }
    check seq 200000 >numbers
    check shuf --random-source=numbers -n 20000 numbers -o shuffled
    check sort -n -S 64K -T . shuffled -o sorted
    check split -b 100000 numbers part
    check cat part* | check tee copy | check cksum >>appended
    check dd if=numbers of=sparse bs=4096 seek=100 count=20 conv=fsync status=none
    check cp --sparse=always sparse sparse-copy
    check truncate -s 1000 copy
    check mkdir -p a/b; check mv partaa a/b; check ln -s a/b/partaa link; check tac link >>appended
    check rm partab; check cat absent; check date -d @0"""
HDF5_TESTS = """
    chunk_info dangle direct_chunk efc evict_on_close extend external file_image getname links
    mount mtime ntypes select_io_dset stab unlink vfd"""

SUITES = {
    "coreutils": Suite(COREUTILS_SCRIPT, modules=("POSIX", "STDIO")),
    "cpython-sample": make_cpython_suite("fileio file mmap fcntl popen"),
    "cpython-files": make_cpython_suite(
        "fileio file bufio os posix shutil tempfile glob stat mmap fcntl ctypes time locale dbm"
    ),
    "cpython-io": make_cpython_suite("io"),
    "cpython-processes": make_cpython_suite("subprocess popen fork1 wait4 resource faulthandler pty"),
    "cpython-signals": make_cpython_suite("signal threading thread threadsignals"),
    "stress-files": make_stress_suite(
        """access aio aiol chdir chmod copy-file dentry dir dirdeep dnotify fallocate fcntl filename flock
        hdd io-uring lease locka lockf lockofd msync open readahead rename revio seek sendfile
        sync-file utime xattr""",
        20,
        """--chdir-dirs 64 --copy-file-bytes 128M --dentries 64 --fallocate-bytes 1M --hdd-bytes 1M \
        --msync-bytes 1M --readahead-bytes 1M --revio-bytes 1M --seek-size 1M --sync-file-bytes 1M""",
    ),
    "stress-processes": make_stress_suite(
        """close dup epoll eventfd fifo memfd pipe poll splice tee timerfd
        context daemon dynlib fork longjmp pthread seccomp spawn stackmmap vfork wait zombie
        itimer sigfd sigfpe signal sigpending sigpipe sigq sigrt sigsegv sigsuspend timer""",
        20,
        "--memfd-bytes 2M --pthread-max 16",
    ),
    # In stress-ng 0.12, this stressor can loop without the profiler too.
    "stress-limits": make_stress_suite("rlimit", 20),
    "glib": Suite(
        make_loop(GLIB_TESTS, "/usr/libexec/installed-tests/glib/$name --seed R02S" + "1" * 32),
        TAP_OUTCOME,
        # TAP diagnostics have process IDs, durations and random names.
        (r"^#.*(\n#.*)*", r"/tmp/test_fileutils_\S+"),
    ),
    "hdf5": Suite(
        f"export HDF5_NOCLEANUP=1 HDF5TestExpress=3 srcdir={HDF5_PROGRAM_DIRECTORY}; "
        + make_loop(HDF5_TESTS, "$srcdir/$name"),
        r"^Testing (?P<id>.+?) *(?P<outcome>PASSED|-SKIP-|\*FAILED\*)$",
        modules=HDF5_MODULES,
        host_requirements=("hdf5_test_programs",),
    ),
    "h5py-sample": make_pytest_suite(
        "--pyargs h5py.tests.test_vds h5py.tests.test_file2 h5py.tests.test_dataset_swmr",
        host_requirements=("debian_h5py",),
    ),
    # The tests of the ros3 driver contact other hosts.
    "h5py": make_pytest_suite("-k 'not ros3' --pyargs h5py"),
    "h5py-mpi": Suite(
        make_mpi_script(2, f"{PYTEST} --with-mpi -m mpi --pyargs h5py.tests.test_file"),
        PYTEST_OUTCOME,
        (DURATION,),
        ("MPI-IO", "H5F"),
    ),
    "mpi4py-sample": Suite(
        make_loop("collective", make_mpi_script(2, f"python3 -c '{COLLECTIVE_WRITE}'")),
        modules=("MPI-IO",),
        host_requirements=("debian_mpi4py",),
    ),
    "mpi4py": Suite(MPI4PY_SCRIPT, UNITTEST_OUTCOME, (DURATION,), ("POSIX", "MPI-IO")),
    # The tests of OPeNDAP and of .ncrc contact other hosts. The other two omitted tests are slow.
    "netcdf4": make_pytest_suite(
        "t*st_*.py",
        setup="cp $SOURCES/netCDF4/test/* .; rm -f __init__.py *_dap.py *_ncrc.py *_cdf5.py *_open_close.py",
    ),
    # One omitted test leaves a file of random size, and the other a file of 5 GiB.
    "numpy": make_pytest_suite(
        "-m 'not slow and not network' -k 'not compressed_roundtrip and not large_file'"
        " --pyargs numpy.lib.tests.test_io numpy.lib.tests.test_format",
        ("POSIX", "STDIO"),
    ),
    # Under pytest, OpenFileTestCase fails without the profiler too.
    "pytables": make_pytest_suite(
        "-k 'not OpenFileTestCase' --pyargs tables.tests.test_basics tables.tests.test_create"
    ),
}
