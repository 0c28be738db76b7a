/* Repeats each wrapped stdio call until it has crossed several buffer boundaries, and prints the expected
 * counter values. With an argument, the program first starts threads, so that libc locks the streams. */
#include "common.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

enum { LINE_COUNT = 1000 };
static char file_name[32], line[64], *heap_buffer;
static size_t heap_buffer_size;
/* `transfer_size` and `text` are volatile, so that the compiler keeps each call and its fortify check. */
static volatile size_t transfer_size = 10;
static const char *volatile text = "123456789\n";
static FILE *file;
static int scanned_value;
static wchar_t wide_line[16];

static void open_next_file(const char *mode)
{
    static int file_count;
    snprintf(file_name, sizeof file_name, "s%d", file_count++);
    CHECK((file = fopen(create_input_file(file_name, LINE_COUNT), mode)) != NULL);
}

#define EXPECT_AFTER_REPEATS(mode, repeat_count, call, counter, value) \
    do { \
        open_next_file(mode); \
        for (int i = 0; i < (repeat_count); i++) \
            CHECK(call); \
        CHECK(!fclose(file)); \
        print_expected_counter(file_name, counter, value); \
    } while (0)
#define EXPECT_BYTES_READ(call, bytes) \
    EXPECT_AFTER_REPEATS("r", LINE_COUNT * 9 / (bytes), call, "STDIO_BYTES_READ", \
                         LINE_COUNT * 9 / (bytes) * (bytes))
#define EXPECT_BYTES_WRITTEN(call, bytes) \
    EXPECT_AFTER_REPEATS("w", 9 * LINE_COUNT, call, "STDIO_BYTES_WRITTEN", 9 * LINE_COUNT * (bytes))
#define EXPECT_COUNTER(mode, call, counter, value) EXPECT_AFTER_REPEATS(mode, 1, call, counter, value)

static void exercise_reads(void)
{
    EXPECT_BYTES_READ(fread(line, 1, transfer_size, file) == 10, 10);
    print_expected_counter(file_name, "STDIO_READS", 900);
    print_expected_counter(file_name, "STDIO_MAX_BYTE_READ", 8999);
    EXPECT_BYTES_READ(fread_unlocked(line, transfer_size, 2, file) == 2, 20);
    EXPECT_BYTES_READ(fgetc(file) != EOF, 1);
    EXPECT_BYTES_READ(getc(file) != EOF, 1);
    EXPECT_BYTES_READ(getc_unlocked(file) != EOF, 1);
    EXPECT_BYTES_READ(getc_unlocked(file) != EOF && fgets(line, (int)transfer_size * 2, file), 10);
    EXPECT_BYTES_READ(getw(file) != EOF, 4);
    EXPECT_BYTES_READ(fgets(line, (int)transfer_size * 2, file) != NULL, 10);
    EXPECT_BYTES_READ(fgets_unlocked(line, (int)transfer_size / 2 + 1, file) != NULL, 5);
    EXPECT_BYTES_READ(getline(&heap_buffer, &heap_buffer_size, file) == 10, 10);
    EXPECT_BYTES_READ(getdelim(&heap_buffer, &heap_buffer_size, '\n', file) == 10, 10);
    EXPECT_BYTES_READ(fscanf(file, "%9d%*c", &scanned_value) == 1, 10);
    EXPECT_BYTES_READ(
        getc(file) && ungetc(getc(file), file) && ungetc('x', file) && getc(file) == 'x' && getc(file), 2);
    EXPECT_BYTES_READ(fgetwc(file) != WEOF, 1);
    EXPECT_BYTES_READ(fgetws(wide_line, (int)transfer_size + 2, file) != NULL, 10);
    EXPECT_BYTES_READ(fwscanf(file, L"%9d%*c", &scanned_value) == 1, 10);
    EXPECT_COUNTER("r", fscanf(file, "%*9500[0-9\n]") == 0, "STDIO_BYTES_READ", 9500);
    EXPECT_COUNTER("r", !fseek(file, -7, SEEK_END) && fread(line, 5, 2, file) == 1, "STDIO_BYTES_READ", 7);
}

static void exercise_writes(void)
{
    EXPECT_BYTES_WRITTEN(fwrite(text, 1, transfer_size, file) == 10, 10);
    print_expected_counter(file_name, "STDIO_WRITES", 9 * LINE_COUNT);
    print_expected_counter(file_name, "STDIO_MAX_BYTE_WRITTEN", 90 * LINE_COUNT - 1);
    EXPECT_BYTES_WRITTEN(fwrite_unlocked(text, transfer_size, 1, file) == 1, 10);
    EXPECT_BYTES_WRITTEN(fputc('x', file) != EOF, 1);
    EXPECT_BYTES_WRITTEN(putc('x', file) != EOF, 1);
    EXPECT_BYTES_WRITTEN(putc_unlocked('x', file) != EOF, 1);
    EXPECT_BYTES_WRITTEN(putc_unlocked('x', file) != EOF && fputs(text, file) != EOF, 11);
    EXPECT_BYTES_WRITTEN(putw(7, file) == 0, 4);
    EXPECT_BYTES_WRITTEN(fputs_unlocked(text, file) != EOF, 10);
    EXPECT_BYTES_WRITTEN(fprintf(file, "%zu ", transfer_size) == 3, 3);
    EXPECT_BYTES_WRITTEN(fputwc(L'\u00e9', file) != WEOF, 2);
    EXPECT_BYTES_WRITTEN(fputws(L"a\u20ac", file) >= 0, 4);
    EXPECT_BYTES_WRITTEN(fwprintf(file, L"%zu\u00e9", transfer_size) == 3, 4);
    EXPECT_AFTER_REPEATS("w", LINE_COUNT,
                         (i || !setvbuf(file, NULL, _IOLBF, 0)) && putc_unlocked('x', file) &&
                             fputs(text, file) != EOF,
                         "STDIO_BYTES_WRITTEN", 11 * LINE_COUNT);
    EXPECT_AFTER_REPEATS("w", LINE_COUNT,
                         (i || !setvbuf(file, NULL, _IONBF, 0)) && fprintf(file, "%zu", transfer_size),
                         "STDIO_BYTES_WRITTEN", 2 * LINE_COUNT);
    EXPECT_AFTER_REPEATS("w", LINE_COUNT,
                         putc_unlocked('x', file) && putc_unlocked('x', file) && !fflush(NULL),
                         "STDIO_BYTES_WRITTEN", 2 * LINE_COUNT);
}

static void exercise_control_calls(void)
{
    fpos_t position;
    EXPECT_COUNTER("a", fputs(text, file) != EOF, "STDIO_MAX_BYTE_WRITTEN", 10 * LINE_COUNT + 9);
    EXPECT_COUNTER("r+",
                   getc(file) && !fgetpos(file, &position) && !fseeko(file, 500, SEEK_SET) &&
                       fputs(text, file) != EOF && !fflush(file) && !fsetpos(file, &position) && getc(file) &&
                       (rewind(file), 1),
                   "STDIO_SEEKS", 3);
    print_expected_counter(file_name, "STDIO_FLUSHES", 1);
    print_expected_counter(file_name, "STDIO_MAX_BYTE_WRITTEN", 509);
    print_expected_counter(file_name, "STDIO_BYTES_READ", 2);
    EXPECT_COUNTER("r", read(fileno(file), line, 5) == 5, "POSIX_FILENOS", 1);
    print_expected_counter(file_name, "POSIX_BYTES_READ", 5);
    EXPECT_COUNTER("w", fputs(text, file) != EOF && freopen("reopened", "w", file) && fputc('x', file),
                   "STDIO_BYTES_WRITTEN", 10);
    print_expected_counter("reopened", "STDIO_BYTES_WRITTEN", 1);

    int fd = create_file("fdopened");
    write_zeros(fd, 100);
    CHECK((file = fdopen(fd, "w")) &&
          fputs(text, file) != EOF); /* The stream stays open until exit flushes it. */
    print_expected_counter("fdopened", "STDIO_FDOPENS", 1);
    print_expected_counter("fdopened", "STDIO_MAX_BYTE_WRITTEN", 109);

    FILE *memory_stream = open_memstream(&heap_buffer, &heap_buffer_size);
    CHECK(memory_stream && fputs(text, memory_stream) != EOF && !fclose(memory_stream) &&
          heap_buffer_size == 10);

    /* After dup2, the calls on a stream are counted for the new file. */
    int saved_stdout = dup(STDOUT_FILENO);
    for (int i = 0; i < 2; i++)
        CHECK(dup2(create_file(i ? "second" : "first"), STDOUT_FILENO) && puts(text) && putchar('x') &&
              printf("%d", i) && !fflush(stdout));
    CHECK(dup2(saved_stdout, STDOUT_FILENO) &&
          dup2(create_file(create_input_file("input", 9)), STDIN_FILENO) == 0);
    CHECK(getchar() == '1' && scanf("%d", &scanned_value) == 1 && getchar_unlocked() == '\n');
    print_expected_counter("first", "STDIO_BYTES_WRITTEN", 13);
    print_expected_counter("second", "STDIO_BYTES_WRITTEN", 13);
    print_expected_counter("input", "STDIO_BYTES_READ", 10);
}

static void exercise_shared_descriptor(void)
{
    int fd = create_file("pair");
    FILE *streams[] = {fdopen(fd, "w"), fdopen(fd, "w")};
    for (int i = 0; i < 2 * LINE_COUNT; i++)
        CHECK(putc_unlocked('x', streams[i % 2]) && fputs(text, streams[i % 2]) != EOF &&
              putc_unlocked('x', streams[i % 2]));
    CHECK(!fflush(streams[0]) && !fclose(streams[1]));
    print_expected_counter("pair", "STDIO_BYTES_WRITTEN", 2 * LINE_COUNT * 12);
    print_expected_counter("pair", "STDIO_MAX_BYTE_WRITTEN", 2 * LINE_COUNT * 12 - 1);

    fd = create_file(create_input_file("read-write", LINE_COUNT));
    FILE *input_stream = fdopen(fd, "r"), *output_stream = fdopen(fd, "w");
    for (int i = 0; i < 100; i++)
        CHECK(getc_unlocked(input_stream) != EOF && fputs(text, output_stream) != EOF);
    CHECK(!fclose(output_stream));
    print_expected_counter("read-write", "STDIO_BYTES_READ", 100);
    print_expected_counter("read-write", "STDIO_BYTES_WRITTEN", 1000);
}

static void *write_lines(void *unused)
{
    for (int i = 0; i < 20 * LINE_COUNT; i++)
        CHECK(fputs(text, file) != EOF && fputc('x', file) != EOF &&
              fprintf(file, "%zu", transfer_size) == 2);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    (void)argv;
    CHECK(setlocale(LC_ALL, "C.UTF-8") != NULL);
    if (argc > 1) {
        open_next_file("w");
        for (int i = 0; i < 3; i++)
            CHECK(!pthread_create(&threads[i], NULL, write_lines, NULL));
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
        print_expected_counter(file_name, "STDIO_BYTES_WRITTEN", 3 * 20 * LINE_COUNT * 13);
    }
    exercise_reads();
    exercise_writes();
    exercise_control_calls();
    exercise_shared_descriptor();
    return 0;
}
