/* Makes each wrapped POSIX call on a separate file, and prints the expected counter values. Add a line here
 * for each new wrapper. The tests also build this program with _FORTIFY_SOURCE and 64-bit offsets, for which
 * glibc redirects the calls to other symbols. */
#include "common.h"

#include <aio.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <libaio.h>
#include <liburing.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

static char file_name[32];
static int fd;
static _Alignas(64) char data[4096];
/* These are volatile, so that a fortified build calls the __*_chk and __open*_2 variants. */
static volatile size_t transfer_size = 10;
static volatile int read_only_flags = O_RDONLY;
static struct iovec vectors[2] = {{data, 4}, {data + 8, 6}};
static struct stat status;

/* Creates a new file of 1000 bytes, and sets `file_name` and `fd`. */
static void open_next_file(void)
{
    static int file_count;
    snprintf(file_name, sizeof file_name, "f%d", file_count++);
    fd = create_file(create_input_file(file_name, 100));
}

#define EXPECT_COUNTER(call, counter, value) \
    (open_next_file(), CHECK(call), print_expected_counter(file_name, counter, value), close(fd))

static void exercise_transfers(void)
{
    EXPECT_COUNTER(read(fd, data, transfer_size) == 10, "POSIX_BYTES_READ", 10);
    EXPECT_COUNTER(read(fd, data, sizeof data) == 1000, "POSIX_BYTES_READ", 1000);
    EXPECT_COUNTER(pread(fd, data, transfer_size, 50) == 10, "POSIX_MAX_BYTE_READ", 59);
    EXPECT_COUNTER(pread(fd, data, transfer_size, 5000) == 0, "POSIX_MAX_BYTE_READ", 0);
    EXPECT_COUNTER(readv(fd, vectors, 2) == 10, "POSIX_READS", 1);
    EXPECT_COUNTER(preadv(fd, vectors, 2, 20) == 10, "POSIX_MAX_BYTE_READ", 29);
    EXPECT_COUNTER(lseek(fd, 7, SEEK_SET) && preadv2(fd, vectors, 2, -1, 0) == 10, "POSIX_MAX_BYTE_READ", 16);
    EXPECT_COUNTER(write(fd, data + 1, transfer_size) == 10, "POSIX_MEM_NOT_ALIGNED", 1);
    EXPECT_COUNTER(pwrite(fd, data, transfer_size, 1L << 33) == 10, "POSIX_MAX_BYTE_WRITTEN", (1L << 33) + 9);
    EXPECT_COUNTER(writev(fd, vectors, 2) == 10, "POSIX_BYTES_WRITTEN", 10);
    EXPECT_COUNTER(pwritev(fd, vectors, 2, 30) == 10, "POSIX_MAX_BYTE_WRITTEN", 39);
    EXPECT_COUNTER(pwritev2(fd, vectors, 2, 40, 0) == 10, "POSIX_MAX_BYTE_WRITTEN", 49);
    EXPECT_COUNTER(pwritev2(fd, vectors, 2, 40, RWF_APPEND) == 10, "POSIX_MAX_BYTE_WRITTEN", 1009);
    EXPECT_COUNTER(pwritev2(fd, vectors, 2, -1, RWF_APPEND) == 10 && write(fd, data, 5) == 5,
                   "POSIX_MAX_BYTE_WRITTEN", 1014);
    EXPECT_COUNTER(dprintf(fd, "%zu", transfer_size) == 2, "POSIX_BYTES_WRITTEN", 2);
    EXPECT_COUNTER(!fcntl(fd, F_SETFL, O_APPEND) && write(fd, data, 5) == 5, "POSIX_MAX_BYTE_WRITTEN", 1004);
    EXPECT_COUNTER(pwrite(open(file_name, O_WRONLY | O_APPEND), data, 5, 0) == 5, "POSIX_MAX_BYTE_WRITTEN",
                   1004);
    EXPECT_COUNTER(write(open(file_name, read_only_flags), data, 5) < 0, "META_FAILED_TRANSFER_CALLS", 1);
    EXPECT_COUNTER(mmap(NULL, 900, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED, "POSIX_MMAPS", 1);
    print_expected_counter(file_name, "META_BYTES_MAPPED", 900);
}

static void exercise_size_bins(void)
{
    static const char *const bin_names[] = {"0_100",   "100_1K", "1K_10K", "10K_100K",
                                            "100K_1M", "1M_4M",  "4M_10M", "10M_100M"};
    static const size_t bin_limits[] = {100, 1 << 10, 10 << 10, 100 << 10, 1 << 20, 4 << 20, 10 << 20};
    char counter[64], *large_buffer = malloc((10 << 20) + 1);
    open_next_file();
    CHECK(!ftruncate(fd, 20 << 20));
    for (int i = 0; i < 7; i++)
        CHECK(pread(fd, large_buffer, bin_limits[i], 0) > 0 &&
              pread(fd, large_buffer, bin_limits[i] + 1, 0) > 0);
    for (int i = 0; i < 8; i++) {
        snprintf(counter, sizeof counter, "POSIX_SIZE_READ_%s", bin_names[i]);
        print_expected_counter(file_name, counter, i % 7 ? 2 : 1);
    }
    free(large_buffer);
}

static void exercise_kernel_copies(void)
{
    int target_fd = create_file("target"), fds[2];
    off_t in_offset = 100, out_offset = 5000;
    CHECK(!pipe(fds));
    EXPECT_COUNTER(copy_file_range(fd, &in_offset, target_fd, &out_offset, 50, 0) == 50,
                   "POSIX_MAX_BYTE_READ", 149);
    EXPECT_COUNTER(sendfile(target_fd, fd, NULL, 5000) == 1000, "POSIX_BYTES_READ", 1000);
    EXPECT_COUNTER(splice(fd, NULL, fds[1], NULL, 30, 0) == 30, "POSIX_BYTES_READ", 30);
    CHECK(splice(fds[0], NULL, target_fd, NULL, 30, 0) == 30);
    print_expected_counter("target", "POSIX_BYTES_WRITTEN", 1080);
    print_expected_counter("target", "POSIX_MAX_BYTE_WRITTEN", 5049);
}

static ssize_t transfer_with_aio(int opcode, int use_lio_listio)
{
    static struct aiocb block;
    struct aiocb *list[] = {&block};
    block = (struct aiocb){.aio_fildes = fd,
                           .aio_lio_opcode = use_lio_listio ? opcode : LIO_NOP,
                           .aio_buf = data,
                           .aio_nbytes = 64,
                           .aio_offset = 970};
    CHECK(!(use_lio_listio       ? lio_listio(LIO_WAIT, list, 1, NULL)
            : opcode == LIO_READ ? aio_read(&block)
                                 : aio_write(&block)));
    while (aio_error(&block) == EINPROGRESS)
        aio_suspend((const struct aiocb *const *)list, 1, NULL);
    return aio_return(&block);
}

static long transfer_with_libaio(void)
{
    io_context_t context = NULL;
    struct iocb blocks[2], *list[] = {&blocks[0], &blocks[1]};
    struct io_event events[2];
    io_prep_pread(&blocks[0], fd, data, 64, 970);
    io_prep_pwritev(&blocks[1], fd, vectors, 2, 0);
    return !io_setup(2, &context) && io_submit(context, 2, list) == 2 &&
           io_getevents(context, 2, 2, events, NULL) == 2;
}

static int transfer_with_io_uring(unsigned flags)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;
    CHECK(!io_uring_queue_init(4, &ring, flags) && !io_uring_register_files(&ring, &fd, 1));
    io_uring_prep_read(io_uring_get_sqe(&ring), fd, data, 64, 970);
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
    io_uring_prep_writev(entry, 0, vectors, 2, 0);
    entry->flags |= IOSQE_FIXED_FILE;
    return io_uring_submit(&ring) == 2 && !io_uring_wait_cqe_nr(&ring, &completion, 2);
}

static int submit_and_get_result(struct io_uring *ring)
{
    struct io_uring_cqe *completion;
    CHECK(io_uring_submit(ring) == 1 && !io_uring_wait_cqe(ring, &completion));
    int result = completion->res;
    io_uring_cqe_seen(ring, completion);
    return result;
}

/* Reads a registered file after its descriptor number has been reused. Then closes that descriptor and reuses
 * its number again, both through the ring. */
static int reuse_descriptor_in_io_uring(void)
{
    struct io_uring ring;
    CHECK(!io_uring_queue_init(4, &ring, 0) && !io_uring_register_files(&ring, &fd, 1) && !close(fd));
    CHECK(create_file("closed-by-ring") == fd);
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
    io_uring_prep_read(entry, 0, data, 64, 970);
    entry->flags |= IOSQE_FIXED_FILE;
    CHECK(submit_and_get_result(&ring) == 30);
    io_uring_prep_close(io_uring_get_sqe(&ring), fd);
    CHECK(submit_and_get_result(&ring) == 0);
    io_uring_prep_openat(io_uring_get_sqe(&ring), AT_FDCWD, "opened-by-ring", O_CREAT | O_WRONLY, 0644);
    CHECK(submit_and_get_result(&ring) == fd);
    io_uring_prep_write(io_uring_get_sqe(&ring), fd, data, 7, 0);
    print_expected_counter("opened-by-ring", "POSIX_BYTES_WRITTEN", 7);
    print_expected_counter("closed-by-ring", "POSIX_READS", 0);
    return submit_and_get_result(&ring) == 7;
}

static void exercise_async_io(void)
{
    EXPECT_COUNTER(transfer_with_aio(LIO_READ, 0) == 30, "POSIX_BYTES_READ", 30);
    EXPECT_COUNTER(transfer_with_aio(LIO_WRITE, 0) == 64, "POSIX_BYTES_WRITTEN", 64);
    EXPECT_COUNTER(transfer_with_aio(LIO_WRITE, 1) == 64, "POSIX_MAX_BYTE_WRITTEN", 1033);
    EXPECT_COUNTER(transfer_with_libaio(), "POSIX_BYTES_READ", 30);
    print_expected_counter(file_name, "POSIX_BYTES_WRITTEN", 10);
    struct io_uring ring;
    for (int use_sqe128 = 0;
         use_sqe128 < 2 && !io_uring_queue_init(1, &ring, use_sqe128 * IORING_SETUP_SQE128); use_sqe128++) {
        EXPECT_COUNTER(transfer_with_io_uring(use_sqe128 * IORING_SETUP_SQE128), "POSIX_BYTES_READ", 30);
        print_expected_counter(file_name, "POSIX_BYTES_WRITTEN", 10);
        if (!use_sqe128)
            EXPECT_COUNTER(reuse_descriptor_in_io_uring(), "POSIX_BYTES_READ", 30);
    }
}

static int reuse_descriptor_for_socket(void)
{
    int fds[2];
    return !syscall(SYS_close, fd) && !socketpair(AF_UNIX, SOCK_STREAM, 0, fds) &&
           write(fds[0], data, 9) == 9 && write(fds[1], data, 9) == 9;
}

static int open_file_through_proc(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/cwd/%s", file_name);
    return create_file(path);
}

static int duplicate_to_high_descriptor(void)
{
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = limit.rlim_max;
    return !setrlimit(RLIMIT_NOFILE, &limit) ? dup2(fd, limit.rlim_max > 5000 ? 5000 : 1000) : -1;
}

static void exercise_descriptors(void)
{
    char path[64] = "tXXXXXX";
    EXPECT_COUNTER(open(file_name, read_only_flags) >= 0 &&
                       openat(AT_FDCWD, file_name, read_only_flags) >= 0 && creat(file_name, 0600) >= 0,
                   "POSIX_OPENS", 4);
    print_expected_counter(file_name, "POSIX_MODE", 0600);
    EXPECT_COUNTER(dup(fd) >= 0 && dup2(fd, 200) && dup3(fd, 201, 0) && fcntl(fd, F_DUPFD_CLOEXEC, 0),
                   "POSIX_DUPS", 4);
    EXPECT_COUNTER(write(dup(fd), data, 5) == 5 && write(fd, data, 5) == 5, "POSIX_MAX_BYTE_WRITTEN", 9);
    EXPECT_COUNTER(write(duplicate_to_high_descriptor(), data, 5) == 5, "POSIX_BYTES_WRITTEN", 5);
    EXPECT_COUNTER(lseek(fd, -10, SEEK_END) == 990 && read(fd, data, 5) == 5, "POSIX_MAX_BYTE_READ", 994);
    print_expected_counter(file_name, "POSIX_SEEKS", 1);
    EXPECT_COUNTER(reuse_descriptor_for_socket(), "POSIX_BYTES_WRITTEN", 0);
    EXPECT_COUNTER(!syscall(SYS_close, fd) && memfd_create("m", 0) == fd && write(fd, data, 9) == 9,
                   "POSIX_WRITES", 0);
    EXPECT_COUNTER(!syscall(SYS_close, fd) && timerfd_create(CLOCK_MONOTONIC, 0) == fd &&
                       write(fd, data, 9) < 0,
                   "META_FAILED_TRANSFER_CALLS", 0);
    EXPECT_COUNTER(write(open_file_through_proc(), data, 9) == 9, "POSIX_BYTES_WRITTEN", 9);
    EXPECT_COUNTER(!close_range(fd, fd, 0) && syscall(SYS_dup3, 2, fd, 0) == fd && !write(fd, data, 0),
                   "POSIX_WRITES", 0);
    EXPECT_COUNTER(read((int)syscall(SYS_openat, AT_FDCWD, file_name, O_RDONLY), data, 7) == 7,
                   "POSIX_BYTES_READ", 7);
    CHECK(write(mkstemp(path), data, 3) == 3);
    print_expected_counter(path, "POSIX_BYTES_WRITTEN", 3);
    EXPECT_COUNTER(snprintf(path, sizeof path, "/dev/fd/%d", fd) &&
                       read(open(path, read_only_flags), data, 6) == 6,
                   "POSIX_BYTES_READ", 6);
    CHECK(write(open(".", O_TMPFILE | O_RDWR, 0600), data, 8) == 8);
    print_expected_counter("<unnamed.files>", "POSIX_BYTES_WRITTEN", 8);
}

static void exercise_metadata_calls(void)
{
    struct statx extended_status;
    struct flock lock = {.l_type = F_WRLCK};
    EXPECT_COUNTER(!stat(file_name, &status) && !lstat(file_name, &status) && !fstat(fd, &status) &&
                       !fstatat(AT_FDCWD, file_name, &status, 0) &&
                       !fstatat(fd, "", &status, AT_EMPTY_PATH) &&
                       !statx(AT_FDCWD, file_name, 0, STATX_ALL, &extended_status),
                   "POSIX_STATS", 6);
#ifndef FULLY_STATIC
    int (*legacy_stat)(int, const char *, struct stat *) =
        (int (*)(int, const char *, struct stat *))dlsym(RTLD_DEFAULT, "__xstat");
    EXPECT_COUNTER(legacy_stat && !legacy_stat(0, file_name, &status), "POSIX_STATS", 1);
#endif
    EXPECT_COUNTER(!fstatfs(fd, &(struct statfs){0}) && !fstatvfs(fd, &(struct statvfs){0}),
                   "META_OTHER_STAT_CALLS", 2);
    EXPECT_COUNTER(!fsync(fd) && !fdatasync(fd) && !fdatasync(fd), "POSIX_FDSYNCS", 2);
    print_expected_counter(file_name, "META_SYNC_CALLS", 3);
    EXPECT_COUNTER(!truncate(file_name, 5) && !ftruncate(fd, 4), "META_TRUNCATE_CALLS", 2);
    EXPECT_COUNTER(!posix_fallocate(fd, 0, 9999), "META_FALLOCATE_CALLS", 1);
    EXPECT_COUNTER(!access(file_name, R_OK) && !faccessat(AT_FDCWD, file_name, R_OK, 0), "META_ACCESS_CALLS",
                   2);
    EXPECT_COUNTER(!flock(fd, LOCK_EX) && !lockf(fd, F_LOCK, 0) && !fcntl(fd, F_SETLKW, &lock),
                   "META_LOCK_CALLS", 3);
    EXPECT_COUNTER(!chmod(file_name, 0600) && !fchmod(fd, 0600) && !futimens(fd, NULL),
                   "META_ATTRIBUTE_CALLS", 3);
    EXPECT_COUNTER(!unlink(file_name) && !symlink("x", file_name) && readlink(file_name, data, 9) == 1 &&
                       !remove(file_name),
                   "META_UNLINK_CALLS", 2);
    print_expected_counter(file_name, "META_LINK_CALLS", 2);
    EXPECT_COUNTER(!rename(file_name, "renamed"), "POSIX_RENAME_SOURCES", 1);
    print_expected_counter("renamed", "POSIX_RENAME_TARGETS", 1);
}

static int write_file_by_basename(const char *path, const struct stat *unused, int kind,
                                  struct FTW *walk_state)
{
    (void)unused, (void)walk_state;
    if (kind == FTW_F)
        write_zeros(create_file(basename(path)), 2);
    return 0;
}

static void exercise_directories(void)
{
    struct statvfs file_system_status;
    CHECK(!mkdir("d", 0755) && !mkdir("d/e", 0755) && !mkdir("removed", 0755) && !rmdir("removed") &&
          !statvfs("d/", &file_system_status));
    print_expected_counter("removed", "META_MKDIR_CALLS", 1);
    print_expected_counter("removed", "META_RMDIR_CALLS", 1);
    print_expected_counter("d", "META_OTHER_STAT_CALLS", 1);
    DIR *directory = opendir("./d//e/.");
    CHECK(directory && readdir(directory) && readdir(directory) && !readdir(directory));
    print_expected_counter("d/e", "META_READDIR_CALLS", 3);
    write_zeros(openat(dirfd(directory), "inner", O_CREAT | O_WRONLY, 0644), 1);
    write_zeros(openat(dirfd(directory), "../outer", O_CREAT | O_WRONLY, 0644), 4);
    CHECK(!fchdir(dirfd(directory)) && !closedir(directory));
    write_zeros(create_file("../../d/e/inner"), 8);
    CHECK(open("a", read_only_flags) < 0 && !fopen("b", "r") && stat("c", &status) && access("d", F_OK) &&
          unlink("e"));
    print_expected_counter("d/e", "META_FAILED_OPEN_CALLS", 2);
    print_expected_counter("d/e", "META_FAILED_LOOKUP_CALLS", 2);
    print_expected_counter("d/e", "META_FAILED_OTHER_CALLS", 1);
    CHECK(!chdir("..") && !access("outer", F_OK) && !nftw("e", write_file_by_basename, 4, FTW_CHDIR));
    print_expected_counter("d/e/inner", "POSIX_BYTES_WRITTEN", 11);
    print_expected_counter("d/outer", "POSIX_BYTES_WRITTEN", 4);
}

int main(void)
{
    exercise_transfers();
    exercise_size_bins();
    exercise_kernel_copies();
    exercise_async_io();
    exercise_descriptors();
    exercise_metadata_calls();
    exercise_directories();
    return 0;
}
