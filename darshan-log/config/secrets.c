#include "darshan-log/config/secrets.h"
#include "darshan-log/base/macros.h"

#include <stdbool.h>
#include <string.h>

static bool is_lowercase(char character)
{
    return character >= 'a' && character <= 'z';
}

static bool is_letter(char character)
{
    return is_lowercase((char)(character | 0x20));
}

/* strncasecmp follows the job's locale, in which "I" need not be the capital of "i". */
static bool matches_lowercase_word(const char *text, const char *word)
{
    while (*word && (*text++ | 0x20) == *word)
        word++;
    return !*word;
}

/* Returns whether a word of `name` ends in one of `suffixes` or equals one of `words`. "--api-key",
 * "DB_PASSWORD" and "authToken" match; "--max-tokens" and "--monkey" do not. */
static bool is_secret_name(const char *name, size_t length)
{
    static const char suffixes[][12] = {"password",   "passwd",     "passphrase",  "secret",    "token",
                                        "apikey",     "credential", "credentials", "accesskey", "secretkey",
                                        "privatekey", "passwords",  "secrets",     "dbpass"};
    static const char words[][14] = {"key",           "pass",   "pw",     "auth",
                                     "authorization", "bearer", "cookie", "signature"};
    for (size_t end = 1; end <= length; end++) {
        if (end < length && is_letter(name[end]) && (is_lowercase(name[end]) || !is_lowercase(name[end - 1])))
            continue;
        for (size_t i = 0; i < DLOG_ARRAY_LENGTH(suffixes) + DLOG_ARRAY_LENGTH(words); i++) {
            const char *word =
                i < DLOG_ARRAY_LENGTH(suffixes) ? suffixes[i] : words[i - DLOG_ARRAY_LENGTH(suffixes)];
            size_t size = strlen(word);
            if (size > end || !matches_lowercase_word(name + end - size, word))
                continue;
            const char *start = name + end - size;
            if (i < DLOG_ARRAY_LENGTH(suffixes) || start == name || !is_letter(start[-1]) ||
                (is_lowercase(start[-1]) && !is_lowercase(*start)))
                return true;
        }
    }
    return false;
}

/* Returns the length of the run of letters, digits and `extra_characters` at the start of `text`. */
static size_t measure_word(const char *text, const char *end, const char *extra_characters)
{
    const char *cursor = text;
    while (cursor < end && *cursor &&
           (is_letter(*cursor) || (*cursor >= '0' && *cursor <= '9') || strchr(extra_characters, *cursor)))
        cursor++;
    return cursor - text;
}

static bool is_known_token(const char *word, size_t length)
{
    static const char prefixes[][12] = {"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "hf_",
                                        "sk-",  "xoxb", "xoxp", "AKIA",        "ASIA",   "eyJ"};
    size_t longest_run = 0;
    for (size_t cursor = 0, run_length; cursor < length; cursor += run_length + 1)
        if ((run_length = measure_word(word + cursor, word + length, "")) > longest_run)
            longest_run = run_length;
    for (size_t i = 0; longest_run >= 16 && i < DLOG_ARRAY_LENGTH(prefixes); i++)
        if (!strncmp(word, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* A value that is the tail of an argument extends to the argument's end. A value inside a shell script ends
 * at the first unquoted whitespace. */
static const char *find_value_end(const char *cursor, const char *end, bool extends_to_argument_end)
{
    char quote = 0;
    for (; cursor < end && *cursor && (extends_to_argument_end || quote || !strchr(" \t\n", *cursor));
         cursor++)
        if (*cursor == quote)
            quote = 0;
        else if (!quote && (*cursor == '"' || *cursor == '\''))
            quote = *cursor;
    return cursor;
}

/* Matches curl's option `-u USER:PASSWORD`. */
static bool is_login_option(const char *word, size_t length)
{
    return (length == 2 && !memcmp(word, "-u", 2)) || (length == 6 && !memcmp(word, "--user", 6));
}

struct secret {
    const char *start, *end; /* bounds of the secret; equal if there is none */
};

/* Returns the secret that the word from `cursor` to `word_end` is, or that it introduces. */
static struct secret find_secret(const char *cursor, const char *word_end, const char *end,
                                 bool starts_argument)
{
    enum { MIN_URL_TOKEN_LENGTH = 20 };
    if (is_known_token(cursor, word_end - cursor))
        return (struct secret){cursor, word_end};
    if (end - word_end > 3 && !memcmp(word_end, "://", 3)) {
        const char *colon = word_end + 3 + measure_word(word_end + 3, end, "-_.%+"), *at_sign = NULL;
        for (const char *character = colon; character < end && *character && !strchr(" /", *character);
             character++)
            at_sign = *character == '@' ? character : at_sign;
        if (at_sign && *colon == ':')
            return (struct secret){colon + 1, at_sign};
        /* A user name of at least MIN_URL_TOKEN_LENGTH bytes is treated as an access token. */
        if (at_sign && at_sign - (word_end + 3) >= MIN_URL_TOKEN_LENGTH)
            return (struct secret){word_end + 3, at_sign};
    }
    if (is_login_option(cursor, word_end - cursor) && word_end < end && strchr(" =", *word_end)) {
        const char *colon = word_end + 1 + measure_word(word_end + 1, end, "-_.@");
        if (end - colon > 1 && *colon == ':' && colon[1] != '/')
            return (struct secret){colon + 1, find_value_end(colon + 1, end, starts_argument)};
    }
    const char *separator = word_end + (word_end < end && (*word_end == '"' || *word_end == '\''));
    if (separator + 1 >= end || !is_secret_name(cursor, word_end - cursor))
        return (struct secret){word_end, word_end};
    separator += *separator == ' ' && separator[1] == '=';
    const char *value = separator + 1;
    while (*separator && value < end && *value == ' ')
        value++;
    if (*separator == '=' || *separator == ':')
        return (struct secret){separator + 1,
                               find_value_end(value, end, starts_argument || *separator == ':')};
    if (*cursor == '-' && (!*separator || *separator == ' ') && !(end - value > 2 && !memcmp(value, "--", 2)))
        return (struct secret){value, find_value_end(value, end, !*separator)};
    return (struct secret){word_end, word_end};
}

static char *append_text(char *output, const char *limit, const char *input, const char *end)
{
    for (; input < end && output < limit; input++)
        *output++ = (char)(*input ? *input : ' ');
    return output;
}

void dlog_format_masked_command(char *text, size_t size, const char *arguments, size_t length)
{
    static const char mask[] = "***", truncation_marker[] = "<TRUNCATED>";
    const char *cursor = arguments, *end = arguments + length - (length && !arguments[length - 1]);
    char *output = text, *limit = text + size - 1;
    while (cursor < end && output < limit) {
        const char *word_end = cursor + (measure_word(cursor, end, "-_.") ?: 1);
        struct secret secret = find_secret(cursor, word_end, end, cursor == arguments || !cursor[-1]);
        output = append_text(output, limit, cursor, secret.start);
        if (secret.end > secret.start)
            output = append_text(output, limit, mask, mask + strlen(mask));
        cursor = secret.end;
    }
    *output = '\0';
    if (output == limit)
        memcpy(limit - strlen(truncation_marker), truncation_marker, sizeof truncation_marker);
}
