/* Unit tests of the parts of darshan-log that the tools cannot exercise directly. Run it in an empty
 * directory. */
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/builder.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/format/layers.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/initialize.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void check_hash_matches_upstream_record_ids(void)
{
    static const struct {
        const char *name;
        uint64_t id;
    } upstream_ids[] = {{"<STDIN>", 14734109647742566553U},
                        {"darshan-apmpi-header", 7713204788897956166U},
                        {"/tmp/mpi-io-test.tmp.dat", 3413451750298442736U},
                        {"/tmp/test/macsio_hdf5_000.h5:/constant", 9271460256448564466U}};
    for (size_t i = 0; i < sizeof upstream_ids / sizeof *upstream_ids; i++)
        assert(dlog_hash_bytes(upstream_ids[i].name, strlen(upstream_ids[i].name)) == upstream_ids[i].id);
}

static void check_heatmap_merge_preserves_total(void)
{
    for (int iteration = 0; iteration < 200; iteration++) {
        struct dlog_heatmap maps[2] = {{0}, {.origin_ns = lrand48() << iteration % 12}};
        int64_t total = 0;
        for (int i = 0; i < 50; i++) {
            int64_t start = lrand48() << iteration % 16, bytes = lrand48() << 10;
            dlog_heatmap_add(&maps[i % 2], DLOG_WRITE, start, start + (lrand48() << i % 10), bytes);
            total += bytes;
        }
        dlog_heatmap_merge(&maps[0], &maps[1]);
        struct dlog_heatmap_encoding record;
        size_t size = dlog_heatmap_encode(&maps[0], lrand48() << iteration % 20, &record);
        assert(size == sizeof record.header + 2 * record.header.bins * sizeof(int64_t));
        for (int64_t bin = 0; bin < record.header.bins; bin++) {
            assert(record.bins[bin] >= 0);
            total -= record.bins[bin];
        }
        assert(total == 0);
    }
}

static void check_merge_of_tick_counters(void)
{
    dlog_word target[POSIX_WORDS] = {[POSIX_F_READ_TIME] = {5}, [POSIX_F_READ_START_TIMESTAMP] = {9}};
    dlog_word source[POSIX_WORDS] = {[POSIX_F_READ_TIME] = {6},
                                     [POSIX_F_READ_START_TIMESTAMP] = {8},
                                     [POSIX_F_MAX_READ_TIME] = {4},
                                     [POSIX_MAX_READ_TIME_SIZE] = {100}};
    dlog_merge_tick_records(&dlog_modules[DLOG_POSIX], target, source);
    assert(target[POSIX_F_READ_TIME].i == 11);
    assert(target[POSIX_F_READ_START_TIMESTAMP].i == 8);
    assert(target[POSIX_MAX_READ_TIME_SIZE].i == 100);
}

static void check_escape_truncates_at_character_boundary(void)
{
    char escaped[12];
    dlog_copy_as_valid_utf8(escaped, sizeof escaped, "a\n\xff\xc3\xa9\xc3\xa9", 7, "\n");
    assert(!strcmp(escaped, "a\\x0a\\xff\xc3\xa9"));
    dlog_copy_as_valid_utf8(escaped, 11, "a\n\xff\xc3\xa9", 5, "\n");
    assert(!strcmp(escaped, "a\\x0a\\xff"));
}

static void count_entry(const char *name, void *entry_count)
{
    assert(!strcmp(name, "job.darshan") || !strcmp(name, "job.2.darshan"));
    ++*(int *)entry_count;
}

static void check_logs_are_numbered_and_never_overwritten(void)
{
    static struct dlog_writer writer;
    struct dlog_builder builder = {.job.nprocs = 1};
    dlog_create_directory("logs", 0700);
    for (int i = 0; i < 3; i++) {
        dlog_writer_open(&writer, "logs/job.darshan", 0600);
        dlog_builder_write_log(&builder, &writer);
        int error = dlog_writer_publish(&writer, i < 2 ? DLOG_IF_EXISTS_ADD_NUMBER : DLOG_IF_EXISTS_FAIL);
        assert(error == (i < 2 ? 0 : EEXIST));
    }
    int entry_count = 0;
    dlog_list_directory("logs", count_entry, &entry_count);
    assert(entry_count == 2);
    struct dlog_buffer file = {0};
    bool loaded = dlog_buffer_append_file(&file, "logs/job.2.darshan", 1 << 20);
    assert(loaded);
    assert(!strcmp(file.data + file.size - 8, DLOG_FOOTER_MAGIC));
    loaded = dlog_buffer_append_file(&file, "logs/job.darshan", 100);
    assert(!loaded);
    assert(errno == EFBIG);
}

struct counted_key {
    uint64_t key[2], count;
};

static void check_hash_map(struct dlog_hash_map map, size_t key_words)
{
    enum { KEY_COUNT = 20000 };
    for (uint64_t i = 0; i < 3UL * KEY_COUNT; i++) {
        /* The first words differ only in their high bits, and two-word keys share them in pairs. */
        const uint64_t index = i % KEY_COUNT, key[] = {index / key_words << 40, index % key_words};
        struct counted_key *row = key_words == 1 ? dlog_hash_map_find_or_insert(&map, key[0])
                                                 : dlog_hash_map_find_or_insert_wide(&map, key, key_words);
        assert(dlog_hash_map_get_index(&map, row) == index);
        assert(row->count++ == i / KEY_COUNT);
        assert(dlog_hash_map_find_wide(&map, key, key_words) == row);
        assert(!dlog_hash_map_find_wide(&map, (uint64_t[]){key[0] + 1, key[1]}, key_words));
    }
    assert(map.count == KEY_COUNT);
    dlog_hash_map_clear(&map);
    assert(!dlog_hash_map_find(&map, 0));
    assert(((struct counted_key *)dlog_hash_map_find_or_insert(&map, 0))->count == 0);
    dlog_hash_map_free(&map);
}

static void check_layer_lookup(void)
{
    assert(dlog_find_layer_by_region(DLOG_H5D) == DLOG_IO_HDF5);
    assert(dlog_find_layer_by_region(DLOG_LAYER_PNETCDF) == DLOG_IO_PNETCDF);
    assert(dlog_find_layer_by_region(DLOG_DXT_MPIIO) == DLOG_IO_MPIIO);
    assert(dlog_find_layer_by_region(DLOG_NAMES) == DLOG_IO_LAYER_COUNT);
    assert(dlog_find_layer_by_trace_layer(DLOG_AT_STDIO) == DLOG_IO_STDIO);
    assert(dlog_find_layer_by_trace_layer((enum dlog_layer)DLOG_NOT_TRACED) == DLOG_IO_LAYER_COUNT);
}

static void check_job_merge(void)
{
    const struct dlog_job inputs[] = {
        {.nprocs = 3, .partial = 8}, /* a log whose job region is corrupt */
        {7, 200, 500, 2, 70, 2, "folded=1\nlost_events=10\nending=exit 0\nnote=first\n", "one",
         "\next4\t/a/b"},
        {8, 100, 400, 4, 80, 4, "lost_events=5\nending=signal 9\nnote=second\nqueue=q", "two",
         "\next4\t/a\next4\t/a/b"},
    };
    struct dlog_job job = {0};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        dlog_job_merge(&job, &inputs[i]);
    assert(job.uid == 7);
    assert(job.jobid == 70);
    assert(job.start_ns == 100);
    assert(job.end_ns == 500);
    assert(job.nprocs == 4);
    assert(job.partial == 14);
    assert(!strcmp(job.command, "one"));
    assert(!strcmp(job.mounts, "\next4\t/a/b\next4\t/a"));
    assert(!strcmp(job.metadata, "folded=1\nnote=first\nlost_events=15\nending=signal 9\nqueue=q\n"));
}

static bool has_termination(const struct dlog_job *job, const char *expected)
{
    char actual[32] = "";
    dlog_job_get_metadata(job, DLOG_TERMINATION_KEY, actual, sizeof actual);
    return !strcmp(actual, expected);
}

static void check_merge_keeps_most_severe_termination(void)
{
    static const char *const by_severity[] = {"exit 0", "unfinished", "signal 9", "MPI_Abort 3"};
    for (int first = 0; first < 4; first++) {
        for (int second = 0; second < 4; second++) {
            struct dlog_job job = {0};
            dlog_job_merge_metadata(&job, DLOG_TERMINATION_KEY, by_severity[first]);
            dlog_job_merge_metadata(&job, DLOG_TERMINATION_KEY, by_severity[second]);
            assert(has_termination(&job, by_severity[first > second ? first : second]));
        }
    }
}

static void check_supervisor_status_replaces_unfinished(void)
{
    const struct dlog_state_file killed_rank = {.is_mpi_rank = 1},
                                 supervisor = {.is_supervisor = 1, .process[PROCESS_ENDING] = {DLOG_EXITED}};
    struct dlog_job job = {0};
    dlog_job_merge_termination(&job, &killed_rank);
    assert(has_termination(&job, "unfinished"));
    dlog_job_merge_termination(&job, &supervisor);
    assert(has_termination(&job, "exit 0"));
    dlog_job_merge_termination(&job, &killed_rank);
    assert(has_termination(&job, "exit 0"));
}

static void check_anonymized_metadata(void)
{
    struct dlog_job job = {.metadata = "account=a\nmissing_ranks=1-3\nmissing_rank_count=3\nnodes=2\nnote=n\n"
                                       "job_token=12\nworld_token=34\nfork_parent=5\nqueue=q\nh=path=/p\n"};
    dlog_job_anonymize_metadata(&job);
    assert(!strcmp(job.metadata, "missing_ranks=1-3\nmissing_rank_count=3\nnodes=2\nworld_token=0\n"));
    assert(dlog_job_is_mpi(&job));
    job = (struct dlog_job){.metadata = "nodes=host1,host2\n"};
    dlog_job_anonymize_metadata(&job);
    assert(!strcmp(job.metadata, ""));
    assert(!dlog_job_is_mpi(&job));
}

/* Returns a state file with two string blocks, directly followed by an inaccessible page. */
static struct dlog_state_file_view make_guarded_state_file(void)
{
    const size_t page_size = getpagesize(), size = DLOG_FIRST_BLOCK_OFFSET + 2 * DLOG_CACHE_LINE_SIZE;
    char *pages = dlog_allocate_pages(2 * page_size);
    assert(mprotect(pages + page_size, page_size, PROT_NONE) == 0);
    struct dlog_state_file *header = (struct dlog_state_file *)(pages + page_size - size);
    dlog_state_file_init(header, &(struct dlog_job_identity){.job_token = 1}, 1);
    header->command = dlog_state_file_append_string(header, "command");
    header->log_path = dlog_state_file_append_string(header, "old.darshan");
    return (struct dlog_state_file_view){header, size};
}

static void check_copy_of_truncated_state_file_is_partial(void)
{
    struct dlog_state_file_view view = make_guarded_state_file();
    struct dlog_state_file *header = (struct dlog_state_file *)view.header;
    struct dlog_buffer file = {0};
    char path[PATH_MAX];
    /* The header and the last block both have sizes that extend beyond view.size. */
    header->used += 1 << 20;
    ((struct dlog_block *)dlog_get_block_address(header, header->log_path))->line_count += 100;
    assert(dlog_state_file_copy(view, ".", &(struct dlog_state_file_overrides){.log_path = "new.darshan"}));
    assert(dlog_state_file_format_path(path, ".", header));
    assert(dlog_buffer_append_file(&file, path, 1 << 22));
    struct dlog_state_file_view copy = {(const void *)file.data, file.size};
    assert(copy.size == view.size);
    assert(copy.header->used == copy.size);
    assert(copy.header->partial == 1 << DLOG_POSIX);
    assert(!strcmp(dlog_state_file_get_string(copy, copy.header->command), "command"));
    assert(!strcmp(dlog_state_file_get_string(copy, copy.header->log_path), "new.darshan"));
}

static void create_expired_file(const char *path, struct dlog_state_file_view view)
{
    int fd = dlog_sys_open(path, O_CREAT | O_WRONLY, 0600);
    assert(dlog_write_at_offset(fd, view.header, view.size, 0));
    assert(futimens(fd, (struct timespec[]){{1}, {1}}) == 0);
    dlog_sys_close(fd);
}

static void check_other_version_is_neither_copied_nor_removed(void)
{
    struct dlog_state_file_view view = make_guarded_state_file();
    char error[100];
    dlog_create_directory("state", 0700);
    create_expired_file("state/current.ledger", view);
    ((struct dlog_state_file *)view.header)->magic[7] = '0';
    create_expired_file("state/other.ledger", view);
    assert(!dlog_state_file_validate(view, error, sizeof error));
    assert(!strcmp(error, "magic is \"DLEDGER0\", expected \"" DLOG_STATE_FILE_MAGIC "\""));
    assert(!dlog_state_file_copy(view, "state", NULL));
    assert(errno == EINVAL);
    dlog_sweep_state_directory("state", 1);
    assert(access("state/current.ledger", F_OK) != 0);
    assert(access("state/other.ledger", F_OK) == 0);
}

int main(void)
{
    for (size_t key_words = 1; key_words <= 2; key_words++) {
        check_hash_map((struct dlog_hash_map){sizeof(struct counted_key)}, key_words);
        check_hash_map(DLOG_HEAP_HASH_MAP(sizeof(struct counted_key)), key_words);
    }
    check_layer_lookup();
    check_job_merge();
    check_merge_keeps_most_severe_termination();
    check_supervisor_status_replaces_unfinished();
    check_anonymized_metadata();
    check_copy_of_truncated_state_file_is_partial();
    check_other_version_is_neither_copied_nor_removed();
    check_hash_matches_upstream_record_ids();
    check_heatmap_merge_preserves_total();
    check_merge_of_tick_counters();
    check_escape_truncates_at_character_boundary();
    check_logs_are_numbered_and_never_overwritten();
}
