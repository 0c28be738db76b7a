/* usage: util-support CASE
 * Unit tests of darshan-util/support. */
#include "darshan-test/programs/common.h"
#include "darshan-util/support/arena.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/choice.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/escape.h"
#include "darshan-util/support/output-buffer.h"
#include "darshan-util/support/top-n.h"

#include <errno.h>
#include <stdint.h>

static void test_array_keeps_items_when_growth_fails(void)
{
    int *items = NULL;
    size_t count = 0;
    for (int value = 0; value < 1024; value++)
        CHECK(DLOG_ARRAY_APPEND(items, count, value));
    /* An item size of SIZE_MAX / 2 overflows the byte count. */
    CHECK(!dlog_array_grow(&items, count, SIZE_MAX / 2));
    CHECK(count == 1024);
    for (int index = 0; index < 1024; index++)
        CHECK(items[index] == index);
    free(items);
}

static void test_arena_memory_is_zeroed_aligned_and_disjoint(void)
{
    enum { COUNT = 3000 };
    struct dlog_arena arena = {0};
    char *blocks[COUNT], *strings[COUNT];
    for (size_t size = 1; size < COUNT; size++) {
        strings[size] = dlog_arena_copy_string(&arena, "abcdefg", size % 7);
        blocks[size] = dlog_arena_allocate(&arena, size);
        CHECK((uintptr_t)blocks[size] % 8 == 0);
        for (size_t i = 0; i < size; i++)
            CHECK(blocks[size][i] == 0);
        memset(blocks[size], 'x', size);
    }
    for (size_t size = 1; size < COUNT; size++)
        CHECK(strlen(strings[size]) == size % 7);
    memset(dlog_arena_allocate(&arena, 3 * (size_t)MIB + 1), 'x', 3 * (size_t)MIB + 1);
    dlog_arena_free(&arena);
}

static void test_arena_limit_includes_external_memory(void)
{
    struct dlog_arena arena = {.max_size = MIB};
    CHECK(dlog_arena_allocate(&arena, MIB / 2) != NULL);
    CHECK(dlog_arena_account_memory(&arena, MIB / 2));
    CHECK(!dlog_arena_allocate(&arena, 1));
    dlog_arena_free(&arena);
    CHECK(dlog_arena_allocate(&arena, MIB) != NULL);
    dlog_arena_free(&arena);
}

static int compare_tens(const void *a, const void *b)
{
    return DLOG_COMPARE(*(const int *)a / 10, *(const int *)b / 10);
}

static void test_top_n_keeps_ties_in_insertion_order(void)
{
    const int input[] = {20, 51, 10, 31, 52, 32, 90, 33, 5}, expected[] = {90, 51, 52, 31};
    int top[DLOG_ARRAY_LENGTH(expected)];
    size_t count = 0;
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(input); i++)
        count = dlog_top_n_insert(top, count, DLOG_ARRAY_LENGTH(top), &input[i], sizeof *top, compare_tens);
    CHECK(count == DLOG_ARRAY_LENGTH(expected));
    CHECK(!memcmp(top, expected, sizeof top));
}

static void test_choice_matches_whole_words_in_any_case(void)
{
    CHECK(dlog_find_choice("csv|jsonl|json", "csv") == 0);
    CHECK(dlog_find_choice("csv|jsonl|json", "JSON") == 2);
    CHECK(dlog_find_choice("csv|jsonl|json", "js") == -1);
    CHECK(dlog_find_choice("csv|jsonl|json", "csv|jsonl") == -1);
    CHECK(dlog_find_choice("csv|jsonl|json", "") == -1);
}

static void test_error_can_wrap_its_own_message(void)
{
    struct dlog_error error;
    errno = ENOSPC;
    CHECK(!dlog_set_error(&error, "write: %m"));
    dlog_set_error(&error, "%s: %s", "job.darshan", error.message);
    CHECK(!strcmp(error.message, "job.darshan: write: No space left on device"));
    CHECK(errno == ENOSPC);
}

/* dlog_write_escaped works in chunks, so the special bytes are tested at every offset of several chunks. */
static void test_escaping_does_not_split_utf8_sequences(void)
{
    enum { MAX_OFFSET = 2100 };
    static const char input[] = "\xf0\x9f\x92\xbe\x80\x80\xc3\xa9\t\xc2\x9b\xff",
                      expected[] = "\xf0\x9f\x92\xbe\\x80\\x80\xc3\xa9\\x09\\xc2\\x9b\\xff";
    char text[MAX_OFFSET + sizeof input];
    for (size_t offset = 0; offset < MAX_OFFSET; offset++) {
        char *actual;
        size_t size;
        memset(text, 'a', offset);
        memcpy(text + offset, input, sizeof input);
        FILE *stream = open_memstream(&actual, &size);
        dlog_write_escaped(text, stream);
        fclose(stream);
        CHECK(!memcmp(actual, text, offset));
        CHECK(!strcmp(actual + offset, expected));
        free(actual);
    }
}

static void test_output_buffers_have_independent_errors(void)
{
    enum { LINE_COUNT = 200000 };
    struct output_buffer file_buffer, full_buffer;
    CHECK(output_buffer_open(&file_buffer, create_file("lines")));
    CHECK(output_buffer_open(&full_buffer, open("/dev/full", O_WRONLY)));
    for (int i = 0; i < LINE_COUNT; i++) {
        output_buffer_printf(&file_buffer, "%d\n", i);
        output_buffer_printf(&full_buffer, "%d\n", i);
    }
    CHECK(full_buffer.error == ENOSPC);
    CHECK(output_buffer_close(&full_buffer) == ENOSPC);
    CHECK(output_buffer_close(&file_buffer) == 0);

    char line[16];
    FILE *file = fopen("lines", "r");
    int line_count = 0;
    while (fgets(line, sizeof line, file))
        CHECK(strtol(line, NULL, 10) == line_count++);
    CHECK(line_count == LINE_COUNT);
    fclose(file);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(test_array_keeps_items_when_growth_fails),
        CASE(test_arena_memory_is_zeroed_aligned_and_disjoint),
        CASE(test_arena_limit_includes_external_memory),
        CASE(test_top_n_keeps_ties_in_insertion_order),
        CASE(test_choice_matches_whole_words_in_any_case),
        CASE(test_error_can_wrap_its_own_message),
        CASE(test_escaping_does_not_split_utf8_sequences),
        CASE(test_output_buffers_have_independent_errors),
        {0},
    };
    CHECK(argc == 2);
    run_case(cases, argv[1]);
    return 0;
}
