"""Every wrapped POSIX and stdio call is counted in the record of the correct file."""

import collections
import os
import random
import re
import shlex
from pathlib import Path

import pytest
from harness import MIB, compile_program, run_command
from jobs import SYSTEM_PYTHON, make_serial_command, profile_command

BUILD_FLAGS = {"plain": ("-O0",), "fortified": ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")}


@pytest.mark.parametrize("build", BUILD_FLAGS)
def test_posix_calls_update_expected_counters(build):
    log = profile_command(compile_program("programs/posix-calls.c", *BUILD_FLAGS[build], "-laio", "-luring"))
    log.assert_counters(log.stdout)


@pytest.mark.parametrize("arguments", [[], ["threads"]], ids=["single-threaded", "multi-threaded"])
@pytest.mark.parametrize("build", BUILD_FLAGS)
def test_stdio_calls_update_expected_counters(build, arguments):
    log = profile_command(compile_program("programs/stdio-calls.c", *BUILD_FLAGS[build]), *arguments)
    log.assert_counters(log.stdout)
    assert sum(log.get_heatmap_bins("STDIO", "WRITE")) == log.sum_counter(".*", "STDIO_BYTES_WRITTEN")


def compute_expected_counters(calls, block_size):
    """Returns the non-zero POSIX counters for the `calls` on one file, by the log format's definitions."""
    counters, last_bytes, last_direction = collections.Counter(), {}, None
    frequencies = {"ACCESS": collections.Counter(), "STRIDE": collections.Counter()}
    for call, *numbers in calls:
        if call in ("read", "write"):
            offset, is_buffer_unaligned, size = map(int, numbers)
            plural, participle = ("READS", "READ") if call == "read" else ("WRITES", "WRITTEN")
            previous_last_byte = last_bytes.get(call, 0)
            size_bin = "0_100" if size <= 100 else "100_1K" if size <= 1024 else "1K_10K"
            counters.update({plural: 1, f"BYTES_{participle}": size, "MEM_NOT_ALIGNED": is_buffer_unaligned})
            counters[f"SEQ_{plural}"] += offset > previous_last_byte
            counters[f"CONSEC_{plural}"] += offset == previous_last_byte + 1
            counters["FILE_NOT_ALIGNED"] += offset % block_size != 0
            counters["RW_SWITCHES"] += last_direction not in (None, call)
            counters[f"SIZE_{call.upper()}_{size_bin}"] += 1
            max_byte = f"MAX_BYTE_{participle}"
            counters[max_byte] = max(counters[max_byte], offset + size - 1 if size else 0)
            for counts, value in zip(
                frequencies.values(), (size, offset - previous_last_byte - 1 if previous_last_byte else 0)
            ):
                if value > 0 and (value in counts or len(counts) < 32):
                    counts[value] += 1
            last_bytes[call], last_direction = offset + size - 1, call
        else:
            counters.update(
                {"open": ["OPENS"], "dup": ["OPENS", "DUPS"], "seek": ["SEEKS"], "stat": ["STATS"]}[call]
            )
            last_bytes = {} if call == "open" else last_bytes
    for kind, counts in frequencies.items():
        top_values = sorted(((count, value) for value, count in counts.items()), reverse=True)[:4]
        for index, (count, value) in enumerate(top_values, 1):
            counters.update({f"{kind}{index}_{kind}": value, f"{kind}{index}_COUNT": count})
    return {f"POSIX_{name}": value for name, value in counters.items() if value}


@pytest.mark.parametrize("seed", range(12))
def test_counters_of_random_calls_match_reference_model(seed):
    log = profile_command(compile_program("programs/random-calls.c"), seed)
    calls_by_file = collections.defaultdict(list)
    for line in log.stdout.splitlines():
        name, *call = line.split()
        calls_by_file[name].append(call)
    records = {key[1]: record for key, record in log.records.items() if key[0] == "POSIX"}
    assert len(calls_by_file) >= 9
    for name, calls in calls_by_file.items():
        actual = {
            counter: value
            for counter, value in records[name].items()
            if value and not re.search("_F_|ALIGNMENT|MODE|TIME_SIZE", counter)
        }
        assert actual == compute_expected_counters(calls, records[name]["POSIX_FILE_ALIGNMENT"]), name
    assert log.get_bytes_written("shared") == os.path.getsize("shared")
    assert max(log.get_values("shared", "POSIX_MAX_BYTE_WRITTEN")) == os.path.getsize("shared") - 1
    for direction, counter in (("READ", "POSIX_BYTES_READ"), ("WRITE", "POSIX_BYTES_WRITTEN")):
        assert sum(log.get_heatmap_bins("POSIX", direction)) == log.sum_counter(".*", counter)


def measure_bytes_with_strace(command):
    """Returns the bytes that `command` transfers, by (path relative to the current directory, "r" or "w")."""
    calls = "read,pread64,readv,preadv,write,pwrite64,writev,pwritev,copy_file_range,sendfile,splice"
    run_command("strace", "-ff", "-y", "-s0", "-e", calls, "-o", "../trace", "sh", "-c", command)
    byte_counts = collections.Counter()
    for line in (line for trace in Path("..").glob("trace.*") for line in trace.read_text().splitlines()):
        if call := re.fullmatch(r"(\w+)\((.*)\) += (\d+)", line):
            copy_directions = {"copy_file_range": "rw", "splice": "rw", "sendfile": "wr"}
            directions = copy_directions.get(call[1], "w" if "write" in call[1] else "r")
            for direction, path in zip(directions, re.findall(r"\d+<(.*?)>", call[2])):
                if path.startswith(f"{Path.cwd()}/"):
                    byte_counts[Path(path).relative_to(Path.cwd()).as_posix(), direction] += int(call[3])
    return +byte_counts


CXX_SOURCE = """#include <fstream>
#include <iostream>
int main() { std::ifstream in("in"); std::ofstream out("out"); std::string s;
  while (getline(in, s)) { out << s << 1.5 << '\\n'; std::cout << s.size() << s[0]; } }"""
FORTRAN_SOURCE = """character(99) s; open(1, file='in'); open(2, file='out', form='unformatted')
do; read(1, '(a)', end=9) s; write(2) s; print *, len_trim(s); end do
9 end"""
COMPILED_PROGRAMS = {
    "c++": (["g++", "-x", "c++"], CXX_SOURCE),
    "fortran": (["gfortran", "-x", "f95", "-ffree-form"], FORTRAN_SOURCE),
}
COMMANDS = {
    "cp": "cp in out",
    "cat": "cat in in | cat >out",
    "dd": "dd if=in of=out bs=777 status=none",
    "sort": "sort in -o out",
    "uniq": "uniq -c <in >out",
    "cut": "cut -c2-9 in | tr a-z A-Z | paste - in >out",
    "sed": "sed s/a/bb/g in >out",
    "awk": "awk '{ print $2 > \"out\"; print NF }' in >more",
    "grep": "grep -n a in >out",
    "gzip": "gzip -k in && gzip -dc in.gz >out",
    "tar": "tar cf out in && mkdir x && tar xf out -C x",
    "sha256sum": "sha256sum in | tee out >>more",
    "split": "split -l 999 in && wc x* >out",
    "bash": "bash -c 'while read -r a b; do echo $a; printf %s $b >>more; done <in >out'",
    "perl": "perl -pe s/a/bb/ in >out",
    "python": f"{SYSTEM_PYTHON} -c {shlex.quote('''import shutil; shutil.copy('in', 'out'); print(open('in').read())''')} >more",
    "c++": "../c++ >more",
    "fortran": "../fortran >more",
}


@pytest.mark.parametrize("program", COMMANDS)
def test_byte_counts_match_strace(program, monkeypatch):
    if program in COMPILED_PROGRAMS:
        compiler, source = COMPILED_PROGRAMS[program]
        run_command(*compiler, "-", "-o", program, input=source)
    generator = random.Random(1)
    text = "".join(f"{generator.randbytes(generator.randrange(1, 30)).hex()} {i}\n" for i in range(3000))
    for directory in (Path("traced"), Path("profiled")):
        directory.mkdir()
        (directory / "in").write_text(text)
    monkeypatch.chdir("traced")
    expected = measure_bytes_with_strace(COMMANDS[program])
    assert expected
    monkeypatch.chdir("../profiled")
    log = profile_command("sh", "-c", COMMANDS[program], log="../job.darshan")
    actual = collections.Counter()
    for name in log.get_names("POSIX") | log.get_names("STDIO"):
        if name[0] not in "/<":
            actual[name, "r"] = log.get_bytes_read(re.escape(name))
            actual[name, "w"] = log.get_bytes_written(re.escape(name))
    assert +actual == expected


def test_failed_lookups_are_counted_in_parent_directory():
    log = profile_command(
        SYSTEM_PYTHON, "-c", "import os\nfor i in range(300): os.path.exists(f'lib{i % 3}/module{i}')"
    )
    assert log.get_values("lib.", "META_FAILED_LOOKUP_CALLS") == [100] * 3
    assert min(log.get_values("lib.", "POSIX_F_META_TIME")) > 0
    assert not log.get_values("lib./.*", "POSIX_OPENS")


def test_dot_dot_after_symbolic_link_resolves_as_in_kernel():
    Path("a/b").mkdir(parents=True)
    Path("link").symlink_to("a/b")
    cwd, path_to_root = Path.cwd(), "../" * len(Path.cwd().parts)
    paths = [f"/usr/..{cwd}/1", f"/usr/lib/../..{cwd}/a/../2", "link/../3", f"{cwd}/link/../../a/b/../4"]
    script = 'for path; do echo >"$path"; done; cat a/$0/etc/passwd >/dev/null'
    log = profile_command("sh", "-c", script, path_to_root, *paths)
    opened_names = {
        name for name in log.get_names("POSIX") if log.sum_counter(re.escape(name), "POSIX_OPENS")
    }
    assert opened_names == {"1", "2", "a/3", "a/4"}


@pytest.mark.requires("mount_namespace")
@pytest.mark.parametrize("program", ["cat", "uniq"])
def test_symbolic_link_from_system_directory_to_job_file_is_recorded(program):
    for name in "abcd":
        Path(name).write_text("123456789\n")
    paths = f"/usr/src/link/a /proc/$$/cwd/b /proc/self/root{Path.cwd()}/c /usr/src/regular /usr/src/link/d"
    Path("config").write_text("NAME_EXCLUDE link/d$ *")
    script = (
        'mount -t tmpfs none /usr/src && ln -s "$PWD" /usr/src/link && echo >/usr/src/regular && '
        f"for path in {paths}; do {program} $path; done"
    )
    log = profile_command(
        "unshare", "-m", "sh", "-c", script, env={"DARSHAN_CONFIG_PATH": Path("config").resolve()}
    )
    assert [log.get_bytes_read(name) for name in ("a", "b", "c", "d", "/usr.*")] == [10, 10, 10, 0, 0]


def test_heatmap_bins_match_write_timestamps():
    """The job writes 1000 bytes, sleeps for 0.6 s, and writes 2000 bytes."""
    log = profile_command(*make_serial_command("two_bursts"))
    bins = log.get_heatmap_bins("POSIX", "WRITE")
    bin_width = log.sum_counter("heatmap:POSIX", "HEATMAP_F_BIN_WIDTH_SECONDS")
    for name, expected_bytes in (("first", 1000), ("second", 2000)):
        start_bin = int(log.sum_counter(name, "POSIX_F_WRITE_START_TIMESTAMP") / bin_width)
        end_bin = int(log.sum_counter(name, "POSIX_F_WRITE_END_TIMESTAMP") / bin_width)
        assert sum(bins[max(start_bin - 1, 0) : end_bin + 2]) == expected_bytes, name
    first_end = log.sum_counter("first", "POSIX_F_WRITE_END_TIMESTAMP")
    second_start = log.sum_counter("second", "POSIX_F_WRITE_START_TIMESTAMP")
    assert 0.599 <= second_start - first_end < float(log.header["run time"])


def test_read_time_of_concurrent_threads_does_not_exceed_run_time():
    log = profile_command(*make_serial_command("concurrent_reads"))
    assert log.sum_counter(".*", "POSIX_READS") == 6 * 500
    assert 0 < log.sum_counter(".*", "POSIX_F_READ_TIME") <= float(log.header["run time"])


def test_raw_system_call_io_appears_in_kernel_counters():
    log = profile_command(*make_serial_command("raw_writes"))
    (process,) = [record for record in log.processes if record["PROCESS_IGNORED_BYTES_WRITTEN"] == MIB]
    assert process["PROCESS_KERNEL_BYTES_WRITTEN"] // MIB == 9
    assert process["PROCESS_BYTES_WRITTEN"] == 0
    assert process["PROCESS_PEAK_MEMORY"] > 0
    assert process["PROCESS_MINOR_FAULTS"] > 0
    assert process["PROCESS_F_USER_TIME"] + process["PROCESS_F_SYSTEM_TIME"] > 0


def test_io_of_static_program_appears_in_parent_children_counter():
    log = profile_command(compile_program("programs/processes.c", "-static"), "writes", MIB)
    assert [process["PROCESS_CHILDREN_BYTES_WRITTEN"] for process in log.processes] == [MIB]


@pytest.mark.requires("python:darshan")
def test_pydarshan_reads_names_with_whitespace_and_invalid_utf8():
    import darshan

    names = ["a space", "a\ttab", "new\nline", "café", "caf\udce9", "x" * 255]
    profile_command("sh", "-c", 'for name; do echo >"$name"; done', "sh\n-", *names)
    report = darshan.DarshanReport("job.darshan")
    assert {Path(name).name for name in report.name_records.values()} >= {*names[:4], "caf\\xe9", names[5]}
