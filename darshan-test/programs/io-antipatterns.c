/* usage: io-antipatterns CASE antipattern|fixed
 * Each case does the same work either with one I/O anti-pattern or without it. Link with simulated-clock.c.
 */
#include "common.h"
#include "simulated-clock.h"

#include <stdbool.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

static char buffer[MIB];
static bool with_antipattern;

/* Writes `total_bytes` to the file `name` in requests of `request_size` bytes. Returns the open descriptor.
 */
static int write_file(const char *name, long total_bytes, long request_size)
{
    int fd = create_file(name);
    for (long offset = 0; offset < total_bytes; offset += request_size)
        write_zeros(fd, request_size);
    return fd;
}

static void run_small_requests(void)
{
    write_file("data", 256 * KIB, with_antipattern ? 128 : 256 * KIB);
}

static void run_stream_flushes(void)
{
    FILE *file = fopen("data", "w");
    CHECK(file != NULL);
    for (int line = 0; line < 2048; line++) {
        CHECK(fwrite(buffer, 1, 32, file) == 32);
        if (with_antipattern)
            CHECK(fflush(file) == 0);
    }
    CHECK(fclose(file) == 0);
}

static void run_random_access(void)
{
    enum { BLOCK_SIZE = 16 * KIB, BLOCK_COUNT = 512 };
    int fd = create_file("data");
    for (long i = 0; i < BLOCK_COUNT; i++) {
        long block = with_antipattern ? i * 257 % BLOCK_COUNT : i;
        CHECK(pwrite(fd, buffer, BLOCK_SIZE, block * BLOCK_SIZE) == BLOCK_SIZE);
    }
}

static void run_misaligned_access(void)
{
    struct stat status;
    int fd = create_file("data");
    CHECK(fstat(fd, &status) == 0);
    long size = status.st_blksize;
    char *block = calloc(1, size);
    for (long i = 0; i < 256; i++)
        CHECK(pwrite(fd, block, size, 2 * i * size + (with_antipattern ? 100 : 0)) == size);
    free(block);
}

static void run_repeated_reads(void)
{
    int fd = write_file("data", MIB, MIB);
    for (int pass = 0; pass < (with_antipattern ? 8 : 1); pass++)
        CHECK(pread(fd, buffer, MIB, 0) == MIB);
}

static void run_bulk_stdio(void)
{
    if (!with_antipattern) {
        write_file("data", 16 * MIB, MIB);
        return;
    }
    static char stream_buffer[4 * KIB];
    FILE *file = fopen("data", "w");
    CHECK(file != NULL);
    CHECK(setvbuf(file, stream_buffer, _IOFBF, sizeof stream_buffer) == 0);
    for (int i = 0; i < 16384; i++)
        CHECK(fwrite(buffer, 1, KIB, file) == KIB);
    CHECK(fclose(file) == 0);
}

static void run_tiny_files(void)
{
    int file_count = with_antipattern ? 256 : 1;
    for (int i = 0; i < file_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "data%d", i);
        close(write_file(name, 256 * KIB / file_count, 256 * KIB / file_count));
    }
}

static void run_repeated_opens(void)
{
    int fd = create_file("data");
    for (long i = 0; i < 200; i++) {
        CHECK(pwrite(fd, buffer, 16 * KIB, i * 16 * KIB) == 16 * KIB);
        if (with_antipattern && close(fd) == 0)
            fd = create_file("data");
    }
}

static void run_failed_lookups(void)
{
    CHECK(mkdir("modules", 0700) == 0);
    write_file("data", MIB, MIB);
    for (int i = 0; i < 600; i++) {
        if (with_antipattern)
            CHECK(access("modules/data", F_OK) != 0);
        CHECK(access("data", F_OK) == 0);
    }
}

static void run_repeated_stats(void)
{
    struct stat status;
    write_file("data", MIB, MIB);
    for (int i = 0; i < (with_antipattern ? 2000 : 1); i++)
        CHECK(stat("data", &status) == 0);
}

static void run_slow_metadata(void)
{
    int fd = write_file("data", MIB, MIB);
    next_call_delay_ns = with_antipattern ? 800 * MILLISECOND : 0;
    CHECK(flock(fd, LOCK_EX) == 0);
}

static void run_frequent_sync(void)
{
    int fd = create_file("data");
    for (int i = 1; i <= 50; i++) {
        write_zeros(fd, 16 * KIB);
        if (with_antipattern || i == 50)
            CHECK(fsync(fd) == 0);
    }
}

static void run_raw_syscall_writes(void)
{
    int fd = create_file("data");
    for (int i = 0; i < 8; i++)
        CHECK((with_antipattern ? syscall(SYS_write, fd, buffer, MIB) : write(fd, buffer, MIB)) == MIB);
}

static void run_file_mapping(void)
{
    int fd = write_file("data", 8 * MIB, MIB);
    if (with_antipattern)
        CHECK(mmap(NULL, 8 * MIB, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"small_requests", run_small_requests},
        {"stream_flushes", run_stream_flushes},
        {"random_access", run_random_access},
        {"misaligned_access", run_misaligned_access},
        {"rereading", run_repeated_reads},
        {"bulk_stdio", run_bulk_stdio},
        {"tiny_files", run_tiny_files},
        {"reopening", run_repeated_opens},
        {"failed_lookups", run_failed_lookups},
        {"metadata_storm", run_repeated_stats},
        {"slow_metadata", run_slow_metadata},
        {"frequent_sync", run_frequent_sync},
        {"bypassed", run_raw_syscall_writes},
        {"mapped", run_file_mapping},
        {0},
    };
    CHECK(argc == 3);
    with_antipattern = strcmp(argv[2], "antipattern") == 0;
    run_case(cases, argv[1]);
    return 0;
}
