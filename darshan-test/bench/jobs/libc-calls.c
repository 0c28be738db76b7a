/* Workloads of libc calls; see rounds.h. The request 'b' calls libc's functions directly, and any other
 * request calls them through the profiler. Both run in one process, so that effects of its address layout
 * cancel. */
#include "darshan-test/bench/jobs/rounds.h"

#include <aio.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { FILE_COUNT = 400, RANDOM_READ_RANGE = 1 << 18 };

// clang-format off
#define FUNCTIONS(X) X(open) X(close) X(dup) X(read) X(write) X(pread) X(pwrite) X(readv) X(writev) X(lseek) \
    X(stat) X(fstat) X(access) X(rename) X(unlink) X(ftruncate) X(mkdir) X(rmdir) X(opendir) X(readdir) \
    X(closedir) X(fsync) X(mmap) X(copy_file_range) X(sendfile) X(aio_write) X(aio_suspend) X(aio_return) \
    X(fopen) X(fclose) X(fread) X(fwrite) X(fputc) X(fgets) X(fprintf) X(fflush) X(fseek) X(__isoc99_fscanf)
int __isoc99_fscanf(FILE *, const char *, ...); // NOLINT(bugprone-reserved-identifier): the symbol of fscanf
#define DECLARE_MEMBER(name) __typeof__(name) *(name);
static struct function_table {
    const char *file_prefix;
    FUNCTIONS(DECLARE_MEMBER)
} libc_functions, profiled_functions, *functions;
// clang-format on

static char data[4096], directory[2048];
static struct stat file_status;
static const struct iovec io_vectors[] = {{data, 32}, {data + 64, 32}};

/* Returns the path of file `number` in one of two alternating static buffers. */
static const char *format_path(long number)
{
    static char paths[2][4096];
    static int buffer_index;
    snprintf(paths[buffer_index ^= 1], sizeof *paths, "%s/%s-%ld", directory, functions->file_prefix, number);
    return paths[buffer_index];
}

static const char *format_new_path(void)
{
    static long number;
    return format_path(++number);
}

static const char *create_filled_file(long number, long size)
{
    const char *path = format_path(number);
    int fd = libc_functions.open(path, O_CREAT | O_WRONLY, 0600);
    for (long offset = libc_functions.lseek(fd, 0, SEEK_END); offset < size; offset += sizeof data)
        check_or_exit(libc_functions.write(fd, data, sizeof data) > 0);
    check_or_exit(!libc_functions.close(fd));
    return path;
}

static int open_filled_file(long number, long size)
{
    return functions->open(create_filled_file(number, size), O_RDWR);
}

static unsigned get_random_below(unsigned limit)
{
    static unsigned long state = 1;
    state = state * 0x5851F42D4C957F2DU + 1;
    return (state >> 32) * limit >> 32;
}

static int submit_and_wait_aio(int fd)
{
    struct aiocb block = {.aio_fildes = fd, .aio_buf = data, .aio_nbytes = 64};
    block.aio_sigevent.sigev_notify = SIGEV_NONE;
    return !functions->aio_write(&block) &&
           !functions->aio_suspend((const struct aiocb *[]){&block}, 1, NULL) &&
           functions->aio_return(&block) == 64;
}

#define DEFINE_DESCRIPTOR_WORKLOAD(name, open_expression, call) \
    static double name(void) \
    { \
        int fd = open_expression; \
        double ns_per_call = TIME_CALLS(call); \
        functions->close(fd); \
        return ns_per_call; \
    }

DEFINE_DESCRIPTOR_WORKLOAD(write_sequentially, open_filled_file(0, 0), functions->write(fd, data, 64) == 64)
DEFINE_DESCRIPTOR_WORKLOAD(append_block, functions->open(create_filled_file(0, 0), O_WRONLY | O_APPEND),
                           functions->write(fd, data, 64) == 64)
DEFINE_DESCRIPTOR_WORKLOAD(read_random_offsets, open_filled_file(0, RANDOM_READ_RANGE + 512),
                           functions->pread(fd, data, 1 + get_random_below(512),
                                            get_random_below(RANDOM_READ_RANGE)) > 0)
DEFINE_DESCRIPTOR_WORKLOAD(write_vector, open_filled_file(0, 0), functions->writev(fd, io_vectors, 2) == 64)
DEFINE_DESCRIPTOR_WORKLOAD(read_vector, open_filled_file(0, 64 * call_count),
                           functions->readv(fd, io_vectors, 2) == 64)
DEFINE_DESCRIPTOR_WORKLOAD(seek_file, open_filled_file(0, 0), functions->lseek(fd, i % 64, SEEK_SET) >= 0)
DEFINE_DESCRIPTOR_WORKLOAD(duplicate_descriptor, open_filled_file(0, 0),
                           !functions->close(functions->dup(fd)))
DEFINE_DESCRIPTOR_WORKLOAD(stat_open_file, open_filled_file(0, 0), !functions->fstat(fd, &file_status))
DEFINE_DESCRIPTOR_WORKLOAD(truncate_file, open_filled_file(0, 0), !functions->ftruncate(fd, 0))
DEFINE_DESCRIPTOR_WORKLOAD(sync_file, open_filled_file(0, 0), !functions->fsync(fd))
DEFINE_DESCRIPTOR_WORKLOAD(map_file, open_filled_file(0, 1),
                           !munmap(functions->mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0), 4096))
DEFINE_DESCRIPTOR_WORKLOAD(write_with_aio, open_filled_file(0, 0), submit_and_wait_aio(fd))
DEFINE_DESCRIPTOR_WORKLOAD(write_null_device, functions->open("/dev/null", O_WRONLY),
                           functions->write(fd, data, 64) == 64)
DEFINE_DESCRIPTOR_WORKLOAD(read_zero_device, functions->open("/dev/zero", O_RDONLY),
                           functions->read(fd, data, 64) == 64)

#define DEFINE_COPY_WORKLOAD(name, call) \
    static double name(void) \
    { \
        int source_fd = open_filled_file(0, 64 * call_count), target_fd = open_filled_file(1, 0); \
        double ns_per_call = TIME_CALLS((call) == 64); \
        functions->close(source_fd); \
        functions->close(target_fd); \
        return ns_per_call; \
    }

DEFINE_COPY_WORKLOAD(copy_range, functions->copy_file_range(source_fd, NULL, target_fd, NULL, 64, 0))
DEFINE_COPY_WORKLOAD(send_file, functions->sendfile(target_fd, source_fd, NULL, 64))

static double write_many_files(void)
{
    int fds[FILE_COUNT];
    for (int i = 0; i < FILE_COUNT; i++)
        fds[i] = open_filled_file(i, 0);
    double ns_per_call =
        TIME_CALLS(functions->pwrite(fds[get_random_below(FILE_COUNT)], data, 64, i % 8 * 64) == 64);
    for (int i = 0; i < FILE_COUNT; i++)
        functions->close(fds[i]);
    return ns_per_call;
}

#define DEFINE_PATH_WORKLOAD(name, calls_per_iteration, call) \
    static double name(void) \
    { \
        const char *path = create_filled_file(0, 0), *missing_path = format_path(-1); \
        (void)missing_path; \
        functions->close(functions->open(path, O_RDONLY)); \
        return TIME_CALLS(call) / (calls_per_iteration); \
    }

DEFINE_PATH_WORKLOAD(open_same_path, 2, !functions->close(functions->open(path, O_RDONLY)))
DEFINE_PATH_WORKLOAD(open_new_path, 2,
                     !functions->close(functions->open(format_new_path(), O_CREAT | O_WRONLY, 0600)))
DEFINE_PATH_WORKLOAD(open_missing_path, 1, functions->open(missing_path, O_RDONLY) < 0)
DEFINE_PATH_WORKLOAD(stat_path, 1, !functions->stat(path, &file_status))
DEFINE_PATH_WORKLOAD(check_access, 1, !functions->access(path, R_OK))
DEFINE_PATH_WORKLOAD(rename_file, 2,
                     !functions->rename(path, missing_path) && !functions->rename(missing_path, path))
DEFINE_PATH_WORKLOAD(unlink_file, 1,
                     !mknod(missing_path, S_IFREG | 0600, 0) && !functions->unlink(missing_path))
DEFINE_PATH_WORKLOAD(make_directory, 2,
                     !functions->mkdir(missing_path, 0700) && !functions->rmdir(missing_path))
DEFINE_PATH_WORKLOAD(open_directory, 2, !functions->closedir(functions->opendir(directory)))
DEFINE_PATH_WORKLOAD(open_stream, 2, !functions->fclose(functions->fopen(path, "r")))

static double read_directory(void)
{
    for (int i = 0; i < FILE_COUNT; i++)
        create_filled_file(i, 0);
    DIR *stream = functions->opendir(directory);
    double ns_per_call = TIME_CALLS(functions->readdir(stream) || (rewinddir(stream), 1));
    functions->closedir(stream);
    return ns_per_call;
}

#define DEFINE_STREAM_WORKLOAD(name, line_count, call) \
    static double name(void) \
    { \
        FILE *file = libc_functions.fopen(format_path(0), "w"); \
        for (long i = 0; i < (line_count); i++) \
            libc_functions.fwrite("123456789\n", 10, 1, file); \
        libc_functions.fclose(file); \
        file = functions->fopen(format_path(0), "r+"); \
        double ns_per_call = TIME_CALLS(call); \
        functions->fclose(file); \
        return ns_per_call; \
    }

DEFINE_STREAM_WORKLOAD(fwrite_small_items, 0, functions->fwrite(data, 8, 1, file) == 1)
DEFINE_STREAM_WORKLOAD(fread_small, call_count, functions->fread(data, 8, 1, file) == 1)
DEFINE_STREAM_WORKLOAD(fputc_bytes, 0, functions->fputc('x', file) == 'x')
DEFINE_STREAM_WORKLOAD(fgets_lines, call_count, functions->fgets(data, 64, file) != NULL)
DEFINE_STREAM_WORKLOAD(fprintf_numbers, 0, functions->fprintf(file, "%ld\n", i) > 0)
DEFINE_STREAM_WORKLOAD(fscanf_numbers, call_count, functions->__isoc99_fscanf(file, "%d", &(int){0}) == 1)
DEFINE_STREAM_WORKLOAD(fflush_bytes, 0, functions->fputc('x', file) == 'x' && !functions->fflush(file))
DEFINE_STREAM_WORKLOAD(fseek_stream, call_count, !functions->fseek(file, i % 64, SEEK_SET))

struct reader {
    pthread_barrier_t *start_barrier;
    int fd, cpu;
    double ns_per_call;
};

static void *run_reader_thread(void *context)
{
    struct reader *reader = context;
    char buffer[64];
    cpu_set_t cpu_set;
    CPU_ZERO(&cpu_set);
    CPU_SET(reader->cpu, &cpu_set);
    sched_setaffinity(0, sizeof cpu_set, &cpu_set);
    pthread_barrier_wait(reader->start_barrier);
    reader->ns_per_call = TIME_CALLS(functions->pread(reader->fd, buffer, sizeof buffer, i % 64 * 64) > 0);
    return NULL;
}

static double read_from_two_threads(int file_count)
{
    pthread_t threads[2];
    pthread_barrier_t start_barrier;
    struct reader readers[2];
    pthread_barrier_init(&start_barrier, NULL, 2);
    for (int i = 0; i < 2; i++) {
        readers[i] = (struct reader){&start_barrier, open_filled_file(i % file_count, sizeof data), i};
        check_or_exit(!pthread_create(&threads[i], NULL, run_reader_thread, &readers[i]));
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        functions->close(readers[i].fd);
    }
    return (readers[0].ns_per_call + readers[1].ns_per_call) / 2;
}

static double read_two_files_from_threads(void)
{
    return read_from_two_threads(2);
}

static double read_one_file_from_threads(void)
{
    return read_from_two_threads(1);
}

static void *return_argument(void *argument)
{
    return argument;
}

/* glibc locks streams once a process has created a thread, which every MPI rank does. */
static double fwrite_in_threaded_process(void)
{
    pthread_t thread;
    check_or_exit(!pthread_create(&thread, NULL, return_argument, NULL) && !pthread_join(thread, NULL));
    return fwrite_small_items();
}

// clang-format off
#define WORKLOADS(X) X(write_sequentially) X(append_block) X(read_random_offsets) \
    X(write_vector) X(read_vector) \
    X(seek_file) X(duplicate_descriptor) X(stat_open_file) X(truncate_file) X(sync_file) X(map_file) \
    X(write_with_aio) X(write_null_device) X(read_zero_device) X(copy_range) X(send_file) \
    X(write_many_files) X(open_same_path) X(open_new_path) X(open_missing_path) X(stat_path) \
    X(check_access) X(rename_file) X(unlink_file) X(make_directory) X(open_directory) X(open_stream) \
    X(read_directory) X(fwrite_small_items) X(fread_small) X(fputc_bytes) X(fgets_lines) X(fprintf_numbers) \
    X(fscanf_numbers) X(fflush_bytes) X(fseek_stream) X(read_two_files_from_threads) \
    X(read_one_file_from_threads) X(fwrite_in_threaded_process)
// clang-format on

int main(int argc, char **argv)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    check_or_exit(libc && getcwd(directory, sizeof directory));
#define RESOLVE_FUNCTION(name) libc_functions.name = dlsym(libc, #name), profiled_functions.name = name;
    FUNCTIONS(RESOLVE_FUNCTION)
    libc_functions.file_prefix = "bare";
    profiled_functions.file_prefix = "prof";
    /* This open ensures that there is a log even if the workload's calls are not counted. */
    check_or_exit(!close(open("started", O_CREAT | O_WRONLY, 0600)));
    const struct workload workloads[] = {WORKLOADS(WORKLOAD){0}},
                          *workload = select_workload(workloads, argc, argv);
    for (char request; (request = read_request());) {
        functions = request == 'b' ? &libc_functions : &profiled_functions;
        write_result(workload->run());
    }
    return 0;
}
