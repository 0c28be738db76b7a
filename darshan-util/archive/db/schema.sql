-- Version 1 of the schema, and the first migration. It is released, so do not edit it: append a migration in
-- migrations.c instead. docs/archive.md describes each column.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, start_time INTEGER, jobid INTEGER, uid INTEGER, user TEXT, account TEXT, queue TEXT,
    program TEXT, command TEXT, nprocs INTEGER, nodes INTEGER, run_seconds REAL, io_seconds REAL, lost_seconds REAL,
    bytes_read INTEGER, bytes_written INTEGER, files INTEGER, finding TEXT, ending TEXT, partial INTEGER,
    cpu_seconds REAL, peak_memory INTEGER, cycles INTEGER, instructions INTEGER, cache_misses INTEGER,
    path TEXT, missing INTEGER
);
-- A covering index: it contains every column that the rankings aggregate, so they do not read the table.
CREATE INDEX jobs_by_time ON jobs (
    start_time, bytes_read, bytes_written, io_seconds, lost_seconds, user, program, account, nprocs, run_seconds
);
CREATE INDEX missing_jobs ON jobs (id) WHERE missing;

CREATE TABLE modules (
    job INTEGER, module TEXT, files INTEGER, bytes_read INTEGER, bytes_written INTEGER, reads INTEGER, writes INTEGER,
    io_seconds REAL, read_seconds REAL, write_seconds REAL, meta_seconds REAL, partial INTEGER,
    PRIMARY KEY (job, module)
) WITHOUT ROWID;
CREATE TABLE file_systems (
    job INTEGER, place INTEGER, path TEXT, bytes_read INTEGER, bytes_written INTEGER, io_seconds REAL,
    lost_seconds REAL, type TEXT, files INTEGER,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;
CREATE TABLE files (
    job INTEGER, place INTEGER, path TEXT, bytes_read INTEGER, bytes_written INTEGER, io_seconds REAL,
    lost_seconds REAL, file_system TEXT, ranks INTEGER,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;
CREATE TABLE processes (
    job INTEGER, place INTEGER, rank INTEGER, pid INTEGER, host TEXT, command TEXT, run_seconds REAL, io_seconds REAL,
    bytes_read INTEGER, bytes_written INTEGER, cpu_seconds REAL, peak_memory INTEGER, cycles INTEGER,
    instructions INTEGER, cache_misses INTEGER,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;
CREATE TABLE findings (
    job INTEGER, place INTEGER, kind TEXT, lost_seconds REAL, title TEXT, files INTEGER, worst_file TEXT,
    PRIMARY KEY (job, place)
) WITHOUT ROWID;

-- The directory entries that the indexer has processed. Exactly one of `job` and `problem` is set. `stamp` is a
-- hash of the file's inode number, size and ctime, or 0 if the file must be read again.
CREATE TABLE directories (id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE entries (
    directory INTEGER, name TEXT, stamp INTEGER, job INTEGER, problem TEXT,
    PRIMARY KEY (directory, name)
) WITHOUT ROWID;
CREATE INDEX problems ON entries (directory, name) WHERE problem IS NOT NULL;
CREATE VIEW skipped AS
    SELECT path AS directory, name, problem FROM entries JOIN directories ON id = directory WHERE problem IS NOT NULL;
