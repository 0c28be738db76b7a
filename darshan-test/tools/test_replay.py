"""darshan replay. Most tests trace the replay, and compare its calls with those of the original job."""

import os
import random
import re
import resource
import shutil
import stat
from collections import defaultdict
from pathlib import Path

import logs
import pytest
from harness import DARSHAN, MIB, TIMEOUT_SECONDS, compile_program, run_command
from jobs import SYSTEM_PYTHON, ParsedLog, make_launcher_command
from timelines import export_trace_events, record_trace, write_dxt_log
from traced_jobs import make_traced_command

REPLAY_DIRECTORY = Path("out/replay-1")
TRANSFER_OPERATIONS = ("read", "write")


def make_replay_command(log, *options, process_count=None):
    launcher_command = make_launcher_command("openmpi", process_count) if process_count else []
    return [*launcher_command, DARSHAN, "replay", log, "--into", "out", *options]


def get_calls(log, layers=("POSIX", "STDIO"), root="", operations=None):
    """Returns {rank: [(layer, operation, name, offset, size)]} for successful calls below `root` + cwd."""
    prefix, calls_by_rank = f"{root}{Path.cwd()}/", defaultdict(list)
    for event in export_trace_events(log):
        is_selected = event["layer"] in layers and (not operations or event["operation"] in operations)
        if is_selected and not event["error"] and event["name"].startswith(prefix):
            name = event["name"].removeprefix(prefix)
            call = (event["layer"], event["operation"], name, event["file_offset"], event["bytes"])
            calls_by_rank[event["rank"]].append(call)
    assert calls_by_rank, f"{log} has no {layers} calls on files below {prefix}"
    return calls_by_rank


def trace_replay(command, *arguments, **options):
    """Runs a replay with tracing into replay.darshan, and returns its calls as get_calls does."""
    shutil.rmtree("out", ignore_errors=True)
    Path("replay.darshan").unlink(missing_ok=True)
    log = record_trace(*command, log="replay.darshan")
    return get_calls(log, *arguments, root=REPLAY_DIRECTORY.resolve(), **options)


def merge_ranks(calls_by_rank):
    return sorted(call for calls in calls_by_rank.values() for call in calls)


def get_replay_path(name):
    """Returns the path that a replay uses for the file `name` in the current directory."""
    return REPLAY_DIRECTORY / Path.cwd().relative_to("/") / name


def make_limit_setter(limit, value):
    return lambda: resource.setrlimit(limit, (value, value))


@pytest.mark.parametrize("kind", ["exact", "pattern"])
@pytest.mark.parametrize("case", ["every_call", "unaligned", "blocks", "many_files"])
def test_replay_makes_the_same_calls_as_the_job(case, kind):
    log = record_trace(*make_traced_command(case, 300), kind=kind)
    assert trace_replay(make_replay_command(log, "--full-speed")) == get_calls(log)


RANDOM_CALLS_SCRIPT = """
import os, random, sys
rng, fds = random.Random(int(sys.argv[1])), []
for _ in range(400):
    name, target = (rng.choice(["a", "b", "input", "d/a", "d/b"]) for _ in range(2))
    fd, offset, size = rng.choice(fds or [-1]), rng.randrange(50000), rng.randrange(1, 9000)
    flags = rng.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR | os.O_CREAT])
    flags |= rng.choice([0, 0, 0, os.O_APPEND, os.O_TRUNC, os.O_EXCL]) if flags else 0
    try:
        rng.choice([
            lambda: fds.append(os.open(name, flags)), lambda: fds.append(os.dup(fd)),
            lambda: (os.close(fd), fds.remove(fd)), lambda: os.lseek(fd, offset, 0),
            lambda: os.ftruncate(fd, offset), lambda: os.stat(name), lambda: os.fstat(fd), lambda: os.mkdir("d"),
            lambda: rng.choice([os.unlink, lambda name: os.rename(name, target)])(name),
            *2 * [lambda: os.read(fd, size), lambda: os.pread(fd, size, offset),
                  lambda: fds.append(os.open(name, flags)),
                  lambda: os.write(fd, bytes(size)), lambda: os.pwrite(fd, bytes(size), offset)],
        ])()
    except OSError:
        pass
for fd in fds:
    os.close(fd)
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("REPLAY_SEEDS", "8"))))
def test_random_call_sequences_are_replayed_exactly(seed):
    Path("input").write_bytes(bytes(60000))
    log = record_trace(SYSTEM_PYTHON, "-IS", "-c", RANDOM_CALLS_SCRIPT, seed)
    assert trace_replay(make_replay_command(log, "--full-speed")) == get_calls(log)


def sum_transfer_counters(log, root):
    """Returns {(name relative to `root`, counter): value} for the nonzero call, byte and size counters."""
    totals = defaultdict(int)
    for (_, _, name), values in logs.parse_counters(log).items():
        for counter, value in values.items():
            if name.startswith(f"{root}/") and re.search(r"X_(READS|WRITES)|[XO]_BYTES|_SIZE_[RW]", counter):
                totals[name.removeprefix(str(root)), counter] += int(value)
    return {key: value for key, value in totals.items() if value}


def test_replay_has_the_same_transfer_counters_as_the_job():
    Path("in").write_bytes(os.urandom(300000))
    log = record_trace(
        "sh", "-c", "dd if=in of=copy bs=7000 skip=3 && sort <copy >sorted && cat sorted in | cksum"
    )
    record_trace(*make_replay_command(log, "--full-speed"), log="replay.darshan")
    expected = sum_transfer_counters(log, Path.cwd())
    assert expected["/in", "POSIX_BYTES_READ"] == 579000
    assert sum_transfer_counters("replay.darshan", get_replay_path("").resolve()) == expected


def test_posix_replay_of_an_mpi_job_with_any_process_count():
    log = record_trace(*make_traced_command("views", 5, ranks=3))
    expected = get_calls(log)
    assert trace_replay(make_replay_command(log, process_count=3)) == expected
    two_process_calls = trace_replay(make_replay_command(log, "--full-speed", process_count=2))
    assert merge_ranks(two_process_calls) == merge_ranks(expected)
    assert merge_ranks(trace_replay(make_replay_command(log))) == merge_ranks(expected)


def test_mpiio_replay_with_one_process_per_rank_and_with_one_process():
    log = record_trace(*make_traced_command("views", 5, ranks=3))
    command = make_replay_command(log, "--layer", "mpiio", process_count=3)
    assert trace_replay(command, ["MPI-IO"]) == get_calls(log, ["MPI-IO"])
    posix_calls = get_calls("replay.darshan", root=REPLAY_DIRECTORY.resolve(), operations=TRANSFER_OPERATIONS)
    assert merge_ranks(posix_calls) == merge_ranks(get_calls(log, operations=TRANSFER_OPERATIONS))
    command = make_replay_command(log, "--layer", "MPI-IO")
    mpiio_calls = trace_replay(command, ["MPI-IO"], operations=TRANSFER_OPERATIONS)
    assert merge_ranks(mpiio_calls) == merge_ranks(get_calls(log, ["MPI-IO"], operations=TRANSFER_OPERATIONS))
    assert get_replay_path("data").stat().st_size == Path("data").stat().st_size


SUBCOMMUNICATOR_SCRIPT = """
from mpi4py import MPI
half = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank % 2)
file = MPI.File.Open(half, f"half{MPI.COMM_WORLD.rank % 2}", MPI.MODE_CREATE | MPI.MODE_RDWR)
file.Write_at_all(100 * half.rank, bytes(100))
file.Write_at_all_begin(200 + 100 * half.rank, data := bytes(100))
file.Write_at_all_end(data)
file.Iread_at_all(0, data := bytearray(10)).Wait()
file.Sync()
file.Read_at_all(100 - 100 * half.rank, bytearray(100))
file.Close()
"""


def test_subcommunicators_open_their_files_collectively():
    log = record_trace(*make_launcher_command("openmpi", 4), SYSTEM_PYTHON, "-c", SUBCOMMUNICATOR_SCRIPT)
    command = make_replay_command(log, "--layer", "mpiio", process_count=4)
    assert trace_replay(command, ["MPI-IO"]) == get_calls(log, ["MPI-IO"])
    replay_log = ParsedLog("replay.darshan")
    for counter in "COLL_OPENS", "COLL_WRITES", "SPLIT_WRITES", "NB_READS":
        assert replay_log.sum_counter(".*half.", f"MPIIO_{counter}") == 4, counter


# Rank 1 starts a collective write that rank 0 never joins. The barrier ensures that it is in the trace.
KILLED_JOB_SCRIPT = """
from mpi4py import MPI
import os
file = MPI.File.Open(MPI.COMM_WORLD, "data", MPI.MODE_CREATE | MPI.MODE_RDWR)
file.Write_at_all(100 * MPI.COMM_WORLD.rank, bytes(100))
file.Set_view(0)
if MPI.COMM_WORLD.rank:
    file.Iwrite_at_all(0, data := bytes(0))
MPI.COMM_WORLD.Barrier()
os.kill(os.getpid(), 9)
"""


def test_mismatched_collective_calls_of_a_killed_job_do_not_deadlock():
    job_command = [*make_launcher_command("openmpi", 2), SYSTEM_PYTHON, "-c", KILLED_JOB_SCRIPT]
    run_command(DARSHAN, "run", "--trace", "-o", "job.darshan", "--", *job_command, status=None)
    result = run_command(
        *make_replay_command("job.darshan", "--layer", "mpiio", "--full-speed", process_count=2)
    )
    assert "replayed on MPI_COMM_SELF, because the collective calls" in result.stderr
    assert get_replay_path("data").stat().st_size == 200


def test_pattern_trace_is_extrapolated_to_more_ranks():
    log = record_trace(*make_traced_command("blocks", 20, ranks=3), kind="pattern")
    reference_log = record_trace(*make_traced_command("blocks", 20, ranks=6), log="reference.darshan")
    command = make_replay_command(log, "--ranks", 6, "--full-speed", process_count=6)
    assert trace_replay(command) == get_calls(reference_log)
    assert "The original had 3 ranks" in run_command(*make_replay_command(log, "--ranks", 6)).stdout
    assert (
        "--trace=pattern" in run_command(*make_replay_command(reference_log, "--ranks", 3), status=1).stderr
    )


@pytest.mark.parametrize(
    "layer, case", [("POSIX", "shared"), ("POSIX", "file_per_rank"), ("MPI-IO", "collective")]
)
def test_extrapolation_from_4_to_16_ranks_matches_a_real_run(layer, case):
    benchmark = [compile_program("programs/segments.c", compiler="mpicc.openmpi"), case]
    log = record_trace(*make_launcher_command("openmpi", 4), *benchmark, kind="pattern")
    reference_log = record_trace(*make_launcher_command("openmpi", 16), *benchmark, log="reference.darshan")
    command = make_replay_command(log, "--ranks", 16, "--layer", layer, "--full-speed", process_count=16)
    assert trace_replay(command, [layer]) == get_calls(reference_log, [layer])


def test_batching_keeps_a_million_transfers_within_32_mib():
    log = record_trace(*make_traced_command("small", 1000000))
    limit_memory = make_limit_setter(resource.RLIMIT_DATA, 32 * MIB)
    assert (
        "Replay of 1,000,002 calls"
        in run_command(*make_replay_command(log, "-n"), preexec_fn=limit_memory).stdout
    )


def test_batching_preserves_every_offset():
    offsets = [*range(0, 6000, 10), *range(9000, 7000, -100), 5, 5, 5, (1 << 32) + 5, (1 << 33) + 5, 77]
    log = write_dxt_log([(f"{Path.cwd()}/f", 0, [(offset, 10, 1.0, 1.0) for offset in offsets], [])])
    writes = trace_replay(make_replay_command(log), operations=["write"])[0]
    assert [offset for _, _, _, offset, _ in writes] == offsets


def test_read_waits_for_the_writes_of_another_rank():
    segments = [(i * 4096, 4096, 1 + i / 1e4, 1 + i / 1e4) for i in range(5000)]
    log = write_dxt_log([("/f", 0, segments, []), ("/f", 1, [], [(4999 * 4096, 4096, 2.0, 2.1)])], 2)
    replay_log = record_trace(*make_replay_command(log, "--full-speed", process_count=2))
    calls = [event for event in export_trace_events(replay_log) if event["name"].endswith("replay-1/f")]
    (read,) = (call for call in calls if call["operation"] == "read")
    assert read["bytes"] == 4096
    assert read["end_time"] > max(call["start_time"] for call in calls if call["operation"] == "write")


def test_idle_time_between_calls_is_preserved():
    log = write_dxt_log([("/f", 0, [(0, 10, 1.0, 1.5), (10, 10, 1.8, 2.0)], [])])
    assert re.search(r"write +2 +20 B .* 700 ms +29 B/s", run_command(*make_replay_command(log)).stdout)
    calls = [
        event
        for event in export_trace_events(record_trace(*make_replay_command(log)))
        if event["name"].endswith("/f")
    ]
    first, second = (call for call in calls if call["operation"] == "write")
    assert second["start_time"] - first["end_time"] >= 0.299


def test_full_speed_omits_idle_time():
    """If the replay slept for the idle time, the command would reach its timeout."""
    start_time = 10.0 * TIMEOUT_SECONDS
    log = write_dxt_log([("/f", 0, [(0, 10, 1.0, 1.5), (10, 10, start_time, start_time + 0.5)], [])])
    run_command(*make_replay_command(log, "--full-speed"))
    assert (REPLAY_DIRECTORY / "f").stat().st_size == 20


def test_input_files_are_created_within_the_reported_space():
    log = write_dxt_log(
        [("/in", 0, [], [(0, 3 * MIB, 1.0, 1.0)]), ("/out", 0, [(1 << 32, MIB, 1.0, 1.0)], [])]
    )
    summary = run_command(*make_replay_command(log, "--dry-run")).stdout
    assert "needs 4.01 MiB of space, including 3.00 MiB in 1 input file" in summary
    assert not Path("out").exists()
    run_command(*make_replay_command(log))
    assert len(set((REPLAY_DIRECTORY / "in").read_bytes())) == 256
    assert sum(path.stat().st_blocks * 512 for path in REPLAY_DIRECTORY.iterdir()) <= 4.02 * MIB


def test_required_space_excludes_removed_files():
    log = record_trace("sh", "-c", "for i in 1 2 3 4; do dd if=/dev/zero of=f$i bs=1M count=2; rm f$i; done")
    assert re.search(r"needs 2\.0\d MiB", run_command(*make_replay_command(log, "-n")).stdout)


def test_insufficient_space_is_an_error_before_any_file_is_created():
    log = write_dxt_log([("/in", 0, [], [(0, 1, 1.0, 1.0), (1 << 59, 1, 1.0, 1.0)])])
    assert (
        "insufficient space: 512 PiB is required" in run_command(*make_replay_command(log), status=1).stderr
    )
    assert not Path("out").exists()


def test_failed_write_aborts_the_replay():
    log = write_dxt_log([("/f", 0, [(0, 2 * MIB, 1.0, 1.0)], [])])
    result = run_command(
        *make_replay_command(log), status=1, preexec_fn=make_limit_setter(resource.RLIMIT_FSIZE, MIB)
    )
    assert "rank 0: POSIX write of /f failed: File too large" in result.stderr


@pytest.mark.parametrize("layer", ["posix", "mpiio"])
def test_failed_write_on_one_rank_terminates_the_other_processes(layer):
    """Only rank 1 exceeds the file size limit. Rank 0 then blocks in a barrier or a reduction."""
    rows = [("/f", 0, [(0, 1, 1.0, 1.0)], []), ("/g", 1, [(1 << 40, 1, 1.0, 1.0)], [])]
    log = write_dxt_log(rows, 2) if layer == "posix" else write_dxt_log([], 2, rows)
    command = make_replay_command(log, "--layer", layer, process_count=2)
    result = run_command(*command, status=1, preexec_fn=make_limit_setter(resource.RLIMIT_FSIZE, 1 << 32))
    assert re.search(r"darshan replay: rank 1: \S+ write of /g failed", result.stderr)


def test_replay_of_more_files_than_the_descriptor_limit():
    log = write_dxt_log([(f"/f{i}", 0, [(0, 1, 1.0, 1.0), (1, 1, 1.01, 1.01)], []) for i in range(200)])
    run_command(*make_replay_command(log), preexec_fn=make_limit_setter(resource.RLIMIT_NOFILE, 30))
    assert [path.stat().st_size for path in REPLAY_DIRECTORY.iterdir()] == [2] * 200


def snapshot_tree(root):
    """Returns {path: (mode, ctime, contents)} for the regular files below `root`, with None for the others."""
    snapshot = {}
    for parent, directories, files in os.walk(root):
        for path in (Path(parent, name) for name in directories + files):
            status = path.lstat()
            is_regular = stat.S_ISREG(status.st_mode)
            snapshot[path] = (status.st_mode, status.st_ctime_ns, path.read_bytes()) if is_regular else None
    return snapshot


def make_unsafe_names(outside_file):
    """Returns record names that, if not escaped, would leave the replay directory, collide or be too long."""
    names = [
        *(str(outside_file), f"ufs:{outside_file}", f"/x/ufs:{outside_file}", f"/{outside_file}"),
        *("outside", "../outside", "../../outside", "/../../outside", "../replay-2/outside"),
        *("/link/outside", "../link/outside", "/", ".", "..", "", "/a", "/a/b", "/a%file", "/%2E%2E"),
        *("/" + "n" * 300, "/d" * 1500, "/" + "m" * 240, "/\x1b[2J\n", b"/\xff\xfe", "-rf"),
    ]
    rng = random.Random(1)
    names += ["/".join(rng.choices(["..", ".", "a", "b:", "outside", "link"], k=4)) for _ in range(40)]
    return list({os.fsencode(name).strip(b"/") or name: name for name in names}.values())


@pytest.mark.parametrize("layer", ["posix", "mpiio"])
def test_record_names_cannot_escape_the_replay_directory(layer, tmp_path):
    """The replay runs six levels below tmp_path, so even an unescaped name could not leave tmp_path."""
    working_directory = tmp_path / "1/2/3/4/5/6"
    output_directory = working_directory / "out"
    (output_directory / "replay-2").mkdir(parents=True)
    for directory in tmp_path, working_directory, output_directory, output_directory / "replay-2":
        (directory / "outside").write_text("must not change")
    (output_directory / "link").symlink_to(tmp_path)
    (output_directory / "replay-1").symlink_to(tmp_path)
    names = make_unsafe_names(tmp_path / "outside")
    rows = [(name, 0, [(0, 100 + i, 1.0, 1.0)], [(0, 100 + i, 0.5, 0.5)]) for i, name in enumerate(names)]
    log = Path(write_dxt_log(rows) if layer == "posix" else write_dxt_log([], 1, rows)).resolve()

    before = snapshot_tree(tmp_path)
    result = run_command(*make_replay_command(log, "--layer", layer, "--full-speed"), cwd=working_directory)
    after, new_directory = snapshot_tree(tmp_path), output_directory / "replay-3"

    assert {path: entry for path, entry in after.items() if not path.is_relative_to(new_directory)} == before
    new_sizes = [len(entry[2]) for entry in snapshot_tree(new_directory).values() if entry]
    assert sorted(new_sizes) == [100 + i for i in range(len(names))]
    assert "\x1b" not in result.stdout + result.stderr
    assert stat.S_IMODE(new_directory.stat().st_mode) == 0o700


def test_invalid_input_is_reported_once_and_creates_nothing():
    log = write_dxt_log([("/f", 0, [(0, 1, 1.0, 1.0)], [])])
    Path("truncated.darshan").write_bytes(Path(log).read_bytes()[:-9])
    for command, status, message in [
        (make_replay_command(logs.write_synthetic_log("untraced.darshan", {})), 1, "has no trace"),
        (make_replay_command("truncated.darshan"), 1, "truncated.darshan: "),
        (make_replay_command(log, "--layer", "mpiio"), 1, "no MPI-IO calls"),
        (make_replay_command(log, "--ranks", 0), 2, "--ranks is 0, expected 1 to 16777216"),
        (make_replay_command(log, "--into", "missing/out"), 1, "cannot get the free space of missing/out"),
        (make_replay_command(log, "--into", log), 1, "Not a directory"),
        (make_replay_command(log, process_count=2), 1, "2 processes were started for 1 rank;"),
        ([DARSHAN, "replay", log], 2, "missing --into"),
    ]:
        assert run_command(*command, status=status).stderr.count(message) == 1, command
        assert not Path("out").exists()
        assert not Path("missing").exists()


def test_darshan_command_does_not_link_mpi():
    assert "libmpi" not in run_command("ldd", DARSHAN).stdout


def test_extreme_trace_values_cause_no_crash():
    rng = random.Random(3)
    integers = [-(2**63), -5, -1, 0, 1, 4096, 2**31, 2**60, 2**60 + 1, 2**63 - 1]
    times = [float(text) for text in ["nan", "inf", "-inf", "-1", "0", "1e-300", "0.5", "2", "1e9", "1e300"]]

    def make_segments():
        return [(*rng.choices(integers, k=2), *rng.choices(times, k=2)) for _ in range(rng.randrange(6))]

    def make_rows():
        return [(rng.choice("ab"), rng.randrange(3), make_segments(), make_segments()) for _ in range(3)]

    modules = {
        "MPI-IO": [logs.make_record("MPI-IO", record_id, -1, COLL_WRITES=1) for record_id in range(1, 7)]
    }
    for _ in range(30):
        log = write_dxt_log(make_rows(), 3, make_rows(), modules=modules)
        result = run_command(*make_replay_command(log, "--dry-run"), status=None)
        assert result.returncode in (0, 1)
        if result.returncode:
            assert result.stderr.startswith("darshan replay: ")
        run_command(DARSHAN, "export", "--format", "perfetto", log)
        run_command(DARSHAN, "report", "--json", log)
