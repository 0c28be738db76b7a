/* usage: regex SEED
 *
 * Compares darshan-log's regular expressions with libc's on random patterns and texts, and then checks that
 * dlog_regex_compile does not crash on malformed patterns. */
#include "darshan-log/config/regex.h"

#include <assert.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHOOSE_RANDOMLY(list) (list)[rand() % (sizeof(list) / sizeof *(list))]

static char *generate_sequence(char *output, int depth)
{
    static const char *const atoms[] = {
        "a", "b", "/", ".", "\\.", "[ab]", "[^a]", "[]a]", "[a-c-]", "[[:digit:]/]", "\\w", "\\S"};
    static const char *const quantifiers[] = {"",    "",      "",     "*",    "+",  "?",
                                              "{2}", "{0,2}", "{1,}", "{,1}", "{0}"};
    for (int piece_count = 1 + rand() % 3; piece_count; piece_count--) {
        if (depth < 2 && rand() % 4 == 0) {
            output = generate_sequence(stpcpy(output, "("), depth + 1);
            output = stpcpy(rand() % 2 ? generate_sequence(stpcpy(output, "|"), depth + 1) : output, ")");
        } else {
            output = stpcpy(output, CHOOSE_RANDOMLY(atoms));
        }
        output = stpcpy(output, CHOOSE_RANDOMLY(quantifiers));
    }
    return output;
}

static void generate_text(char *text, size_t size, const char *alphabet)
{
    size_t length = rand() % size;
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[rand() % strlen(alphabet)];
    text[length] = '\0';
}

int main(int argc, char **argv)
{
    static struct dlog_regex_state states[DLOG_MAX_REGEX_STATES];
    static char pattern[1 << 14], text[12];
    const char *error;
    int result_counts[2] = {0, 0};
    assert(argc == 2);
    srand(atoi(argv[1]));
    for (int iteration = 0; iteration < 2000; iteration++) {
        regex_t libc_regex;
        char *end = generate_sequence(stpcpy(pattern, rand() % 2 ? "^" : ""), 0);
        stpcpy(rand() % 4 ? end : generate_sequence(stpcpy(end, "|"), 0), rand() % 2 ? "$" : "");
        size_t size = dlog_regex_compile(states, pattern, &error);
        int libc_error = regcomp(&libc_regex, pattern, REG_EXTENDED | REG_NOSUB);
        assert(size > 0);
        assert(libc_error == 0);
        for (int i = 0; i < 20; i++) {
            generate_text(text, sizeof text, "aab/.1]-");
            bool matches = dlog_regex_matches(states, text, strlen(text));
            result_counts[matches]++;
            if (matches != !regexec(&libc_regex, text, 0, NULL, 0))
                return fprintf(stderr, "pattern '%s', text '%s': result is %d, libc's is %d\n", pattern, text,
                               matches, !matches),
                       1;
        }
        regfree(&libc_regex);
    }
    assert(result_counts[false] > 5000);
    assert(result_counts[true] > 5000);
    for (int iteration = 0; iteration < 100000; iteration++) {
        generate_text(pattern, 14, "a()[]{}|*+?^$\\,9:-");
        if (dlog_regex_compile(states, pattern, &error))
            dlog_regex_matches(states, "aa:a-9", 6);
        else
            assert(error);
    }
    return 0;
}
