"""Runs the darshan archive commands, and generates logs for them."""

import contextlib
import json
import sqlite3
import subprocess
from pathlib import Path

import logs
from harness import DARSHAN, TIMEOUT_SECONDS, run_command
from product import compile_with_product

SECONDS_PER_DAY = 86400
FIRST_DAY_START = 1767225600  # 2026-01-01 00:00 UTC, the first day of generate_site_logs
JOB_TABLES = ["jobs", "modules", "file_systems", "files", "processes", "findings"]


def run_archive(*arguments, env=None, **options):
    return run_command(DARSHAN, "archive", *arguments, env={"TZ": "UTC", **(env or {})}, **options)


def run_indexer(*arguments, root="logs", **options):
    return run_archive("index", root, "--db", "index.db", *arguments, **options)


def query_rows(sql, db="index.db"):
    return json.loads(run_archive("query", "--db", db, "--format", "json", sql).stdout)


def query_values(sql, db="index.db"):
    """Returns the cells of all result rows as one flat list."""
    return [value for row in query_rows(sql, db) for value in row.values()]


def query_ranking(*arguments, db="index.db", **options):
    return json.loads(run_archive("top", "--db", db, "--format", "json", *arguments, **options).stdout)


def read_job_tables(path):
    """Returns the sorted rows of each table, with the log's path instead of the job id, which depends on timing."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        log_paths = dict(db.execute("SELECT id, path FROM jobs"))
        return {
            table: sorted((log_paths[job], repr(row)) for job, *row in db.execute(f"SELECT * FROM {table}"))
            for table in JOB_TABLES
        }


def generate_site_logs(root, log_count, logs_per_day):
    run_command(compile_with_product("bench/make-archive.c"), root, 0, log_count, logs_per_day)


def write_job_log(
    name,
    command=b"./app",
    start=FIRST_DAY_START,
    seconds=100,
    file="/scratch/out",
    size=1000,
    io_seconds=1,
    **options,
):
    """Writes logs/NAME, the log of a job of uid 1000 that wrote `size` bytes to `file`."""
    path = Path("logs", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [logs.make_record("POSIX", 7, 0, WRITES=1, BYTES_WRITTEN=size, F_WRITE_TIME=io_seconds)]
    text = command + b"\next4\t/\nlustre\t/scratch"
    return logs.write_synthetic_log(
        path, {"POSIX": records}, {7: file}, start=start, seconds=seconds, text=text, **options
    )


@contextlib.contextmanager
def start_server(db="index.db", wrapper=()):
    """Runs darshan archive serve, and yields the URL that it prints."""
    command = [*wrapper, DARSHAN, "archive", "serve", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"TZ": "UTC"}) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert server.wait(TIMEOUT_SECONDS) == 0
