"""Indexing a synthetic site's logs, and querying the index."""

import contextlib
import functools
import shutil
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from context import Context, recreate_directory
from profilers import COUNTER_VARIANTS, DARSHAN, NEXT, PYDARSHAN
from tables import Row, Table
from timing import BenchmarkError, Command, Sample, Series, capture_output, get_measurements

INDEX_METHOD = """Microseconds per log, with the logs in the page cache. The logs are synthetic: 400 users, 11 programs,
1 to 64 ranks, and 1 to 60 files. PyDarshan's `job_stats` reads 500 of them, and its start-up time is subtracted."""
QUERY_METHOD = """Milliseconds. The index has five times as many synthetic jobs as above, over 50 days. A page is the
timeline and one ranking, requested concurrently; rendering is not included."""
RANKINGS = ["jobs", "users", "accounts", "programs", "file-systems", "files", "slow"]
PAGE_FILTERS = {
    "Page": "",
    "Page of one week": "since=2026-01-08&until=2026-01-14",
    "Page of one user": "user=20003",
    "Page of a rare search": "search=input-77.yaml",
    "Page of a search that every job matches": "search=yaml",
    "Page of the busiest file system": "file_system=/scratch",
    "Page of one file": "file=/scratch/u5/input/table-1.dat",
}
# The index for the queries contains this many batches of `log_count` logs. A batch covers 10 days.
BATCH_COUNT = 5


class SyntheticSite:
    def __init__(self, context: Context) -> None:
        self.context, self.log_count = context, context.scale_count(20_000)
        self.database = context.disk_directory / "index/site.db"

    def generate_batch(self, batch_index: int) -> Path:
        directory = self.context.disk_directory / f"site-{batch_index}"
        arguments = (batch_index * self.log_count, self.log_count, self.log_count // 10)
        capture_output(
            [self.context.compile_with_log_library("make-archive.c"), directory, *map(str, arguments)]
        )
        return directory

    @functools.cached_property
    def log_directory(self) -> Path:
        return self.generate_batch(0)

    def measure_command(self, *command: str | Path) -> Sample:
        return self.context.measure_command(command, self.context.disk_directory)

    def index_directory(self, directory: Path, expected_job_count: int) -> Sample:
        sample = self.measure_command(
            self.context.darshan, "archive", "index", "-q", directory, "--db", self.database
        )
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            (job_count,) = connection.execute("SELECT count(*) FROM jobs").fetchone()
        if job_count != expected_job_count:
            raise BenchmarkError(f"the index has {job_count} jobs, expected {expected_job_count}")
        return sample

    def measure_new_index(self, is_first_round: bool = False) -> Sample:
        recreate_directory(self.database.parent)
        return self.index_directory(self.log_directory, self.log_count)

    def ensure_index(self) -> None:
        if not self.database.exists():
            self.measure_new_index()

    def measure_index_update(self, is_first_round: bool) -> Sample:
        self.ensure_index()
        return self.index_directory(self.log_directory, self.log_count)

    def measure_job_stats(self, is_first_round: bool) -> Sample:
        """Times PyDarshan's job_stats on 500 logs, and extrapolates the wall time to `log_count` logs."""
        logs = sorted(self.log_directory.rglob("*.darshan"))[:500]
        command: Command = [self.context.options.pydarshan, "-m", "darshan", "job_stats", "--csv"]
        one_log_seconds = self.measure_command(*command, logs[0]).values["wall_seconds"]
        sample = self.measure_command(*command, *logs)
        seconds_per_log = (sample.values["wall_seconds"] - one_log_seconds) / (len(logs) - 1)
        sample.values["wall_seconds"] = seconds_per_log * self.log_count
        return sample

    def measure_analyzer(self, prefix: Path, is_first_round: bool) -> Sample:
        return self.measure_command(prefix / "bin/darshan-analyzer", self.log_directory)

    def index_all_batches(self) -> None:
        """Indexes BATCH_COUNT batches. All but the first are deleted after indexing, to limit disk usage."""
        self.ensure_index()
        for batch_index in range(1, BATCH_COUNT):
            directory = self.generate_batch(batch_index)
            self.index_directory(directory, (batch_index + 1) * self.log_count)
            shutil.rmtree(directory)

    @contextlib.contextmanager
    def start_server(self) -> Iterator[Callable[[str, str], Sample]]:
        """Yields a function that measures the requests of one page."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def measure_page(page_filter: str, ranking: str) -> Sample:
            start_time = time.monotonic()
            urls = [
                f"{address}top?subject={subject}&{page_filter}&{token}" for subject in ("timeline", ranking)
            ]
            try:
                with ThreadPoolExecutor() as pool:
                    list(pool.map(lambda url: opener.open(url).read(), urls))
            except OSError as error:
                raise BenchmarkError(f"request for ranking {ranking} failed: {error}") from error
            return Sample({"wall_seconds": time.monotonic() - start_time})

        command: Command = [self.context.darshan, "archive", "serve", "--db", self.database]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                address, _, token = server.stdout.readline().strip().partition("?")
                if not token:
                    raise BenchmarkError(
                        f"`darshan archive serve` printed {address!r}, expected a URL with a token"
                    )
                yield measure_page
            finally:
                server.terminate()


def measure_indexing(site: SyntheticSite) -> list[Table]:
    context, options = site.context, site.context.options
    pairs = [COUNTER_VARIANTS, (NEXT, PYDARSHAN)]
    time_table = Table("Archive", INDEX_METHOD, pairs)
    memory_table = Table("Archive, peak memory", "MiB, in the same runs.", pairs, "space")

    def add_rows(label: str, results: dict[str, Series]) -> None:
        time_table.rows.append(Row(label, get_measurements(results, "wall_seconds", 1e6 / site.log_count)))
        memory_table.rows.append(Row(label, get_measurements(results, "peak_mib")))

    if context.is_selected(time_table, label := f"`index`, {site.log_count:,} logs"):
        peer_trials = {PYDARSHAN: site.measure_job_stats} if options.pydarshan else {}
        add_rows(label, context.run_trials({NEXT: site.measure_new_index, **peer_trials}))
    if context.is_selected(time_table, label := "`index` again, with no new logs"):
        add_rows(label, context.run_trials({NEXT: site.measure_index_update}))
    if context.is_selected(time_table, label := f"`analyzer`, {site.log_count:,} logs"):
        prefixes = {NEXT: options.prefix, DARSHAN: options.darshan}
        trials = {name: partial(site.measure_analyzer, prefix) for name, prefix in prefixes.items() if prefix}
        add_rows(label, context.run_trials(trials))
    return [time_table, memory_table]


def measure_queries(site: SyntheticSite) -> Table:
    context, table = site.context, Table(f"Archive of {BATCH_COUNT * site.log_count:,} jobs", QUERY_METHOD)

    def add_row(label: str, measure_ranking: Callable[[str], Sample]) -> None:
        def run_trial(ranking: str, is_first_round: bool) -> Sample:
            return measure_ranking(ranking)

        if context.is_selected(table, label):
            results = context.run_trials({f"{NEXT}, {name}": partial(run_trial, name) for name in RANKINGS})
            table.rows.append(Row(label, get_measurements(results, "wall_seconds", 1e3)))

    if context.is_selected(table, "`top`", *PAGE_FILTERS):
        site.index_all_batches()
        add_row(
            "`top`", partial(site.measure_command, context.darshan, "archive", "top", "--db", site.database)
        )
        with site.start_server() as measure_page:
            for label, page_filter in PAGE_FILTERS.items():
                add_row(label, partial(measure_page, page_filter))
    return table


def generate_tables(context: Context) -> Iterator[Table]:
    site = SyntheticSite(context)
    yield from measure_indexing(site)
    yield measure_queries(site)
