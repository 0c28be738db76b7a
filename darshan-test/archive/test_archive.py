"""darshan archive index, top and query."""

import contextlib
import csv
import io
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import logs
import pytest
from archives import (
    FIRST_DAY_START,
    JOB_TABLES,
    SECONDS_PER_DAY,
    generate_site_logs,
    query_ranking,
    query_rows,
    query_values,
    read_job_tables,
    run_archive,
    run_indexer,
    write_job_log,
)
from harness import DARSHAN, SOURCE, TIMEOUT_SECONDS, compile_program, run_command
from paths import EXTERNAL_DATA
from reports import get_json_report

METRIC_EXPRESSIONS = {"time": "io_seconds", "bytes": "bytes_read + bytes_written", "lost": "lost_seconds"}
SITE_LOG_COUNT = 12000


@pytest.fixture(scope="module")
def site():
    """A directory with ten days of logs and their reference index, which tests must not modify."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        generate_site_logs(f"{directory}/logs", SITE_LOG_COUNT, SITE_LOG_COUNT // 10)
        run_archive("index", f"{directory}/logs", "--db", f"{directory}/index.db")
        yield Path(directory)


@contextlib.contextmanager
def pause_indexer(site, log_number):
    """Yields an indexer that has committed some jobs, and blocks before log `log_number` until its stdin closes."""
    command = [DARSHAN, "archive", "index", "-q", "--threads=1", site / "logs", "--db", "index.db"]
    environment = {"LD_PRELOAD": compile_interrupt_library(), "PAUSE_AT_LOG": str(log_number)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as indexer:
        assert indexer.stdout.readline() == b"paused\n"
        deadline = time.monotonic() + TIMEOUT_SECONDS
        # The names of the current batch, at most 32, are not stored yet.
        while query_values("SELECT count(*) FROM jobs")[0] < log_number - 32:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield indexer


def compile_interrupt_library():
    return compile_program("programs/interrupt-indexer.c", "-shared", "-fPIC", "-ldl")


def count_jobs_with_all_rows():
    """Checks that no job is partly stored or duplicated. Every generated job has files."""
    jobs, paths, jobs_with_files = query_values(
        "SELECT count(*), count(DISTINCT path), (SELECT count(DISTINCT job) FROM files) FROM jobs"
    )
    assert (paths, jobs_with_files) == (jobs, jobs)
    return jobs


def check_against_report(job):
    document = get_json_report(job["path"], "--top", "1000")
    assert (job["nprocs"], job["files"]) == (document["job"]["ranks"], document["io"]["files"])
    assert job["io_seconds"] == pytest.approx(document["io"]["seconds"])
    layers = [(m["name"], m["bytes_read"], m["bytes_written"]) for m in document["layers"]]
    modules = query_rows(f"SELECT module, bytes_read, bytes_written FROM modules WHERE job = {job['id']}")
    assert sorted(tuple(row.values()) for row in modules) == sorted(layers)
    assert query_values(f"SELECT kind FROM findings WHERE job = {job['id']}") == [
        f["kind"] for f in document["findings"]
    ]
    for key in ("bytes_read", "bytes_written"):
        assert job[key] == document["io"][key]
        by_file_system = query_values(f"SELECT {key} FROM file_systems WHERE job = {job['id']}")
        assert by_file_system == [row[key] for row in document["file_systems"]]
    lost_seconds = query_values(
        f"SELECT max(lost_seconds) FROM findings WHERE job = {job['id']} GROUP BY worst_file"
    )
    assert job["lost_seconds"] == pytest.approx(min(sum(lost_seconds), job["io_seconds"]))


def test_indexed_values_match_the_report():
    generate_site_logs("logs", 25, 5)
    assert run_indexer().stdout.startswith("25 indexed, 0 unchanged, 0 skipped")
    for job in query_rows("SELECT * FROM jobs"):
        check_against_report(job)
    assert Path("index.db").stat().st_mode & 0o777 == Path("index.db-wal").stat().st_mode & 0o777 == 0o600


def check_all_logs_are_indexed(root, sample_interval):
    run_indexer(root=root)
    assert query_values("SELECT count(*) FROM jobs") == [len(list(root.glob("*.darshan")))]
    for job in query_rows(f"SELECT * FROM jobs WHERE id % {sample_interval} = 0"):
        check_against_report(job)


@pytest.mark.requires("upstream_logs")
def test_logs_written_by_upstream_darshan_match_the_report():
    check_all_logs_are_indexed(EXTERNAL_DATA / "logs", sample_interval=4)


def test_generated_logs_without_a_trailer_match_the_report():
    """Covers what upstream's logs have: every module, both byte orders, no compression and old formats."""
    os.mkdir("logs")
    logs.write_synthetic_log("logs/little-endian.darshan", **logs.describe_all_modules_log(trailer=False))
    logs.write_synthetic_log(
        "logs/big-endian.darshan", **logs.describe_all_modules_log(trailer=False, order=">")
    )
    write_job_log("uncompressed.darshan", method=2)
    for version in logs.OLD_FORMAT_MODULES:
        write_job_log(f"{version}.darshan", format=version)
    check_all_logs_are_indexed(Path("logs"), sample_interval=1)
    assert query_values("SELECT DISTINCT bytes_written FROM modules WHERE module = 'POSIX' ORDER BY 1") == [
        1000,
        1500,
    ]
    assert query_values("SELECT DISTINCT account, queue, ending, nodes, cpu_seconds FROM jobs") == [None] * 5


def test_every_column_is_documented(site):
    documentation = (SOURCE / "docs/archive.md").read_text()
    for table in [*JOB_TABLES, "skipped"]:
        section = re.search(rf"### `{table}`(.*?)\n##", documentation, re.DOTALL).group(1)
        for column in query_values(f"SELECT name FROM pragma_table_info('{table}')", site / "index.db"):
            assert column in ("job", "place") or f"`{column}`" in section, (table, column)


def test_incremental_run_handles_changed_new_deleted_and_moved_logs():
    for name in ("a", "b", "c", "d/e"):
        write_job_log(f"{name}.darshan", name.encode())
    run_indexer()
    write_job_log("a.darshan", b"changed", size=5)
    write_job_log("new.darshan", b"new")
    os.remove("logs/b.darshan")
    os.rename("logs/d", "logs/moved")
    assert run_indexer().stdout.startswith("3 indexed, 1 unchanged")
    assert query_values("SELECT command || missing FROM jobs ORDER BY 1") == [
        "b1",
        "c0",
        "changed0",
        "d/e0",
        "new0",
    ]
    assert query_values("SELECT sum(bytes_written) FROM files") == [4005]
    assert run_indexer("--prune", root="logs/moved/").stdout.startswith("0 indexed, 1 unchanged")
    assert query_values("SELECT count(*) FROM jobs UNION ALL SELECT count(*) FROM modules") == [4, 4]


def test_corrupt_and_special_files_are_reported_and_skipped():
    contents = write_job_log("good.darshan").read_bytes()
    shutil.copy("logs/good.darshan", b"logs/\xff\n.DARSHAN".decode(errors="surrogateescape"))
    Path("logs/truncated.darshan").write_bytes(contents[:-9])
    Path("logs/empty\033[2J.darshan").touch()
    Path("logs/unfinished.darshan_partial").write_bytes(contents)
    os.mkfifo("logs/fifo.darshan")
    os.symlink("good.darshan", "logs/link.darshan")
    os.symlink(".", "logs/loop")
    os.makedirs("logs/" + "deep/" * 40)
    for _ in range(2):
        result = run_indexer()
        assert result.stderr.count("skipped") == 6
        assert "\033" not in result.stderr
        assert query_values("SELECT count(*) FROM jobs") == [2]
    problems = {row["name"]: row["problem"] for row in query_rows("SELECT * FROM skipped")}
    assert problems["fifo.darshan"] == "a FIFO, expected a regular file"
    assert problems["link.darshan"] == problems["loop"] == "a symbolic link, expected a regular file"
    Path("logs/truncated.darshan").write_bytes(contents)
    os.remove("logs/fifo.darshan")
    run_indexer()
    assert query_values("SELECT count(*) FROM jobs UNION ALL SELECT count(*) FROM skipped") == [3, 4]


def test_memory_limit_bounds_peak_memory():
    write_job_log("good.darshan")
    long_names = {id: b"/" + b"x" * 16000 for id in range(1, 15000)}
    logs.write_synthetic_log("long-names", {"POSIX": [logs.make_record("POSIX", 1, 0)]}, long_names)
    for copy in "abcd":
        os.link("long-names", f"logs/{copy}.darshan")
    logs.write_synthetic_log(
        "logs/records.darshan", {"STDIO": [logs.make_record("STDIO", id, 0) for id in range(1, 30000)]}
    )

    def measure_peak_mib(*options):
        command = [DARSHAN, "archive", "index", "logs", "--db", "index.db", *options]
        run_command("time", "-f%M", "-opeak", *command)
        return int(Path("peak").read_text()) / 1024

    assert measure_peak_mib("--memory=8", "--threads=1") < 30
    assert query_values("SELECT count(*) FROM jobs") == [1]
    assert query_values("SELECT problem LIKE '%--memory limit of 8.00 MiB' FROM skipped") == [1] * 5
    assert measure_peak_mib("--threads=2") < 230 + 128 + 40
    assert query_values("SELECT count(*) FROM jobs UNION ALL SELECT count(*) FROM skipped") == [6, 0]


def test_randomly_corrupted_logs_are_indexed_or_skipped():
    original, generator = write_job_log("0.darshan", method=2).read_bytes(), random.Random(1)
    job_fields, names_and_records = range(1328, 1384), range(2400, len(original))
    for number in range(1, 1500):
        data = bytearray(original)
        for _ in range(10):
            offset = generator.choice(generator.choice([job_fields, names_and_records]))
            data[offset] = generator.choice([0, 0x7F, 0xFF, generator.randrange(256)])
        Path(f"logs/{number}.darshan").write_bytes(data)
    run_indexer()
    jobs, skipped = query_values("SELECT count(*) FROM jobs UNION ALL SELECT count(*) FROM skipped")
    assert jobs + skipped == 1500
    assert min(jobs, skipped) > 10
    assert sum(row["jobs"] for row in query_ranking("users", "-n", 2000)) == jobs
    for subject in ("jobs", "programs", "files", "file-systems", "timeline"):
        assert query_ranking(subject, "--by", "bytes")


def test_indexer_killed_between_commits_resumes_with_the_remaining_logs(site):
    with pause_indexer(site, 1000) as indexer:
        indexer.kill()
    committed_count = count_jobs_with_all_rows()
    assert 1000 - 32 <= committed_count < 1000
    summary = run_indexer(root=site / "logs").stdout
    assert summary.startswith(f"{SITE_LOG_COUNT - committed_count:,} indexed, {committed_count:,} unchanged")
    assert read_job_tables("index.db") == read_job_tables(site / "index.db")


def test_indexer_killed_inside_database_writes_loses_and_duplicates_nothing(site):
    """The first kills interrupt the creation of the schema, and the later ones a commit of jobs."""
    for write_number in (1, 2, 4, 8, 16, 32, 200, 201):
        environment = {"LD_PRELOAD": compile_interrupt_library(), "KILL_AT_WRITE": write_number}
        run_indexer("-q", root=site / "logs", env=environment, status=-signal.SIGKILL)
    assert count_jobs_with_all_rows() < SITE_LOG_COUNT
    run_indexer(root=site / "logs")
    assert read_job_tables("index.db") == read_job_tables(site / "index.db")


def test_database_write_error_fails_the_run_and_keeps_the_index_consistent(site):
    environment = {"LD_PRELOAD": compile_interrupt_library(), "FAIL_FROM_WRITE": 200}
    assert (
        "index.db: database or disk is full"
        in run_indexer(root=site / "logs", env=environment, status=1).stderr
    )
    assert count_jobs_with_all_rows() < SITE_LOG_COUNT
    run_indexer(root=site / "logs")
    assert read_job_tables("index.db") == read_job_tables(site / "index.db")


def test_second_indexer_waits_and_queries_see_committed_jobs(site):
    command = [DARSHAN, "archive", "index", site / "logs", "--db", "index.db"]
    with (
        pause_indexer(site, 1000) as first,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as second,
    ):
        notice = second.stderr.readline()
        committed_count = count_jobs_with_all_rows()
        ranked_count = sum(row["jobs"] for row in query_ranking("accounts", "-n", 100))
        first.stdin.close()
        summary = second.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert "waiting for another indexer" in notice
    assert committed_count <= ranked_count < 1000
    assert (first.returncode, second.returncode) == (0, 0)
    assert summary.startswith(f"0 indexed, {SITE_LOG_COUNT:,} unchanged")
    assert read_job_tables("index.db") == read_job_tables(site / "index.db")


@pytest.mark.parametrize("metric", METRIC_EXPRESSIONS)
@pytest.mark.parametrize(
    "options, condition",
    [
        ([], "1"),
        (
            ["--since", "2026-01-03", "--until", " 2026-1-4 "],
            f"(start_time - {FIRST_DAY_START}) / {SECONDS_PER_DAY} IN (2, 3)",
        ),
        (
            ["--until", "2026-01-01 11:59", "--user", "20001"],
            f"start_time < {FIRST_DAY_START + SECONDS_PER_DAY // 2} AND uid = 20001",
        ),
        (["--search", "INPUT-7", "--program", "train.py"], "command GLOB 'python3*input-7*'"),
        (
            ["--file-system", "/tmp"],
            "id IN (SELECT job FROM file_systems WHERE path = '/tmp')",
        ),
    ],
)
def test_rankings_match_sql_group_by(site, metric, options, condition):
    db = sqlite3.connect(site / "index.db")
    for subject, table, group_column, result_column in [
        ("jobs", "jobs", "id", "id"),
        ("users", "jobs", "user", "user"),
        ("accounts", "jobs", "account", "account"),
        ("programs", "jobs", "program", "program"),
        ("files", "files", "path", "file"),
        ("file-systems", "file_systems", "path", "file_system"),
    ]:
        job_filter = f"{'id' if table == 'jobs' else 'job'} IN (SELECT id FROM jobs WHERE {condition})"
        sums = ", ".join(
            f"sum({column})" for column in (METRIC_EXPRESSIONS[metric], 1, "bytes_read", "lost_seconds")
        )
        sql = f"SELECT {group_column}, {sums} FROM {table} WHERE {job_filter} GROUP BY 1"
        expected = {key: totals for key, *totals in db.execute(sql)}
        assert expected
        rows = query_ranking(subject, "--by", metric, "-n", 7, *options, db=site / "index.db")
        highest_metrics = sorted((totals[0] for totals in expected.values()), reverse=True)[:7]
        assert [expected[row[result_column]][0] for row in rows] == highest_metrics
        for row in rows:
            actual = [row.get("jobs", 1), row["bytes_read"], row["lost_seconds"]]
            assert actual == pytest.approx(expected[row[result_column]][1:])


def test_slow_runs_are_compared_with_their_baseline():
    runs = [(100 + day, 1000, 4) for day in range(6)]
    runs += [(500, 1000, 4), (150, 1000, 4), (500, 10000, 4), (500, 1000, 64), (300, 1000, 4)]
    for day, (seconds, size, ranks) in enumerate(runs):
        write_job_log(
            f"{day}.darshan",
            start=FIRST_DAY_START + day * SECONDS_PER_DAY,
            seconds=seconds,
            size=size,
            io_seconds=50,
            nprocs=ranks,
        )
    write_job_log("other.darshan", b"./other", start=FIRST_DAY_START + 20 * SECONDS_PER_DAY, seconds=900)
    run_indexer()
    assert [(row["started"][:10], row["usual_seconds"]) for row in query_ranking("slow")] == [
        ("2026-01-07", 103),
        ("2026-01-11", 104),
    ]
    assert [row["run_seconds"] for row in query_ranking("slow", "--since", "2026-01-08")] == [300]
    assert len(query_ranking("slow", "--file-system", "/scratch", "--search", "42")) == 2


def test_program_is_the_executable_or_the_interpreted_script():
    names = {
        b"/a/b/sim -x /c/d": "sim",
        b"python3.11 -u /x/train.py": "train.py",
        b"python -m pkg.x": "pkg.x",
    }
    names |= {b"sh -c ls": "sh", b"/bin/bash": "bash", b"shuffle x": "shuffle", b"": None}
    for number, command in enumerate(names):
        write_job_log(f"{number}.darshan", command, start=FIRST_DAY_START + number)
    run_indexer()
    assert query_values("SELECT program FROM jobs ORDER BY start_time") == list(names.values())


def test_dates_use_the_local_time_zone():
    write_job_log("old.darshan", start=FIRST_DAY_START - 3600)
    write_job_log("new.darshan", start=int(time.time()) - 3 * SECONDS_PER_DAY)
    run_indexer()
    assert len(query_ranking("--since", "2026-01-01", "--until", "2026-01-01", env={"TZ": "JST-9"})) == 1
    assert (
        query_ranking("--since", "2026-01-01", "--until", "2026-01-01")
        == query_ranking("--since", "Yesterday")
        == []
    )
    assert len(query_ranking("--since", "4d", "--until", "today")) == 1


def test_untrusted_text_is_escaped_in_sql_and_in_every_format():
    write_job_log("a.darshan", b"=cmd|'\"x,\033[2J\xff 100%", file=b"/scratch/\n\xfe")
    write_job_log("b.darshan", b"plain 1000")
    run_indexer()
    assert [row["file"] for row in query_ranking("files", "--search", "0%")] == ["/scratch/\n\\xfe"]
    assert query_ranking("--user", "' OR 1 --") == []
    for arguments in (["top", "programs"], ["top", "files"], ["query", "SELECT command FROM jobs"]):
        table = run_archive(*arguments, "--db", "index.db").stdout
        assert table.isascii()
        assert "\033" not in table
        assert table.count("\n") == 3
    text = run_archive(
        "query", "--db", "index.db", "--format=csv", "SELECT program, -1 FROM jobs ORDER BY 1"
    ).stdout
    assert list(csv.reader(io.StringIO(text)))[1] == ["'=cmd|'\"x,\\x1b[2J\\xff", "-1"]
    assert query_rows("SELECT 1 AS a, 2 AS a") == [{"a": 1, "a:2": 2}]
    assert query_values("SELECT 'a' || char(0) || 'b'") == ["a\0b"]


@pytest.mark.parametrize(
    "output_format, expected",
    [
        ("table", "name    bytes  note\nlonger      5  \nb         1.5  x,y\n"),
        ("csv", 'name,bytes,note\nlonger,5,\nb,1.5,"x,y"\n'),
        ("json", '[\n{"name":"longer","bytes":5,"note":null},\n{"name":"b","bytes":1.5,"note":"x,y"}\n]\n'),
    ],
)
def test_query_output_formats(site, output_format, expected):
    sql = "SELECT 'longer' AS name, 5 AS bytes, NULL AS note UNION ALL SELECT 'b', 1.5, 'x,y'"
    assert run_archive("query", "--db", site / "index.db", "--format", output_format, sql).stdout == expected


def test_cells_larger_than_the_output_buffer_are_complete(site):
    sql = """SELECT printf('%.700000c', '"') AS text"""
    assert query_values(sql, site / "index.db") == ['"' * 700000]
    output = run_archive("query", "--db", site / "index.db", "--format", "csv", sql).stdout
    assert output == "text\n" + '"' * (2 * 700000 + 2) + "\n"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["query", "DELETE FROM jobs"], "read-only"),
        (["query", "DELETE FROM jobs RETURNING id"], "read-only|syntax"),
        (["query", "SELECT 1; DROP TABLE jobs"], "one SQL statement"),
        (["query", "VACUUM INTO 'copy'"], "read-only|syntax"),
        (["query", "ATTACH 'copy' AS c"], "read-only"),
        (["query", "PRAGMA user_version = 9"], "read-only"),
        (["query", "PRAGMA journal_mode = DELETE"], "read-only"),
        (["query", "SELECT unknown_column FROM jobs"], "no such column"),
        (["query", "SELECT abs(-9223372036854775807 - id) FROM jobs"], "overflow"),
        (["top", "--since", "2026-02-30"], "since: invalid date"),
        (["top", "--since", "3/4/2026"], "since: invalid date"),
        (
            ["top", "--since", "2026-02-02", "--until", "2026-02-01"],
            "until '2026-02-01' is before since '2026-02-02'",
        ),
        (["top", "people"], "jobs.users"),
        (["top", "users", "--by", "start"], "only to jobs, not to users"),
        (["top", "-n", "0"], "limit is 0, expected at least 1"),
        (["index", "absent"], "absent: No such file"),
        (["index", "logs", "--threads", "257"], "--threads is 257, expected 1 to 256"),
    ],
)
def test_invalid_requests_fail_without_changing_the_index(arguments, message):
    write_job_log("a.darshan")
    run_indexer()
    before = Path("index.db").read_bytes()
    result = run_archive(*arguments, "--db", "index.db", status=None)
    assert result.returncode in (1, 2)
    assert re.search(message, result.stderr)
    assert result.stdout == ""
    assert Path("index.db").read_bytes() == before
    assert not Path("copy").exists()


def test_files_that_are_not_a_supported_index_are_rejected_unchanged():
    log = write_job_log("a.darshan")
    sqlite3.connect("other.db").execute("CREATE TABLE mine (x)")
    run_indexer()
    sqlite3.connect("index.db").execute("PRAGMA user_version = 99").connection.close()
    for db, message in {
        log: "not a database",
        "other.db": "not an index",
        "index.db": "schema version is 99, expected 1 to 1",
    }.items():
        before = Path(db).read_bytes(), Path(db).stat().st_mode
        for arguments in (["index", "logs"], ["top"], ["serve"]):
            assert message in run_archive(*arguments, "--db", db, status=1).stderr
        assert (Path(db).read_bytes(), Path(db).stat().st_mode) == before
    assert "No such file" in run_archive("top", "--db", "absent.db", status=1).stderr


def test_darshan_links_neither_sqlite_nor_libmicrohttpd():
    assert not re.search("sqlite|microhttpd", run_command("ldd", DARSHAN).stdout)
