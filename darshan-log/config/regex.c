/* Compiles a pattern by Thompson's construction, and matches by simulating all active states in parallel. */
#include "darshan-log/config/regex.h"
#include "darshan-log/base/macros.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MATCH_BYTE, SPLIT, JUMP, ASSERT_START, ASSERT_END, ACCEPT };
enum { MAX_GROUP_DEPTH = 32, UNBOUNDED = -1 };

#define TOO_MANY_STATES "the pattern needs more than 1023 automaton states"
_Static_assert(DLOG_MAX_REGEX_STATES == 1024 && MAX_GROUP_DEPTH == 32,
               "the error messages state these limits");

struct compiler {
    struct dlog_regex_state *states;
    int state_count, depth;
    const char *next, *error;
};

static bool set_error(struct compiler *compiler, const char *error)
{
    compiler->error = compiler->error ? compiler->error : error;
    return false;
}

static bool check_capacity(struct compiler *compiler, int added_count)
{
    return compiler->state_count + added_count < DLOG_MAX_REGEX_STATES ||
           set_error(compiler, TOO_MANY_STATES);
}

static bool insert_state(struct compiler *compiler, int index, int opcode, int jump)
{
    if (!check_capacity(compiler, 1))
        return false;
    memmove(&compiler->states[index + 1], &compiler->states[index],
            (compiler->state_count++ - index) * sizeof *compiler->states);
    compiler->states[index] = (struct dlog_regex_state){.opcode = opcode, .jump = (int16_t)jump};
    return true;
}

static void accept_range(struct dlog_regex_state *state, int first, int last)
{
    for (int byte = first; byte <= last; byte++)
        state->bytes[byte / 8] |= 1 << byte % 8;
}

static void invert_byte_set(struct dlog_regex_state *state)
{
    for (size_t i = 0; i < sizeof state->bytes; i++)
        state->bytes[i] ^= 0xFF;
}

/* Returns false if `name` is not a character class. Each class is a list of pairs of first and last byte, as
 * in the C locale. */
static bool accept_class(struct dlog_regex_state *state, const char *name, size_t length)
{
    static const char classes[][2][10] = {
        {"alpha", "azAZ"},     {"digit", "09"},     {"alnum", "azAZ09"}, {"upper", "AZ"},
        {"lower", "az"},       {"space", "\t\r  "}, {"blank", "\t\t  "}, {"xdigit", "09afAF"},
        {"punct", "!/:@[`{~"}, {"print", " ~"},     {"graph", "!~"},     {"cntrl", "\1\37\177\177"},
    };
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(classes); i++) {
        if (strlen(classes[i][0]) != length || memcmp(classes[i][0], name, length) != 0)
            continue;
        for (const char *range = classes[i][1]; *range; range += 2)
            accept_range(state, range[0], range[1]);
        return true;
    }
    return false;
}

static bool parse_bracket_expression(struct compiler *compiler, struct dlog_regex_state *state)
{
    bool negated = *compiler->next == '^';
    compiler->next += negated;
    do {
        const unsigned char *element = (const unsigned char *)compiler->next;
        if (!element[0])
            return set_error(compiler, "'[' has no matching ']'");
        if (element[0] == '[' && element[1] && strchr(":.=", element[1])) {
            const char *end = strstr(compiler->next + 2, ":]");
            if (element[1] != ':' || !end ||
                !accept_class(state, compiler->next + 2, end - compiler->next - 2))
                return set_error(compiler,
                                 "unknown character class; expected a name such as [:alpha:] or [:digit:]");
            compiler->next = end + 2;
            continue;
        }
        int last_offset = element[1] == '-' && element[2] && element[2] != ']' ? 2 : 0;
        if (element[last_offset] < element[0])
            return set_error(compiler, "a range in [] is reversed; expected ascending bounds such as a-z");
        accept_range(state, element[0], element[last_offset]);
        compiler->next += last_offset + 1;
    } while (*compiler->next != ']');
    compiler->next++;
    if (negated)
        invert_byte_set(state);
    return true;
}

static bool parse_escape(struct compiler *compiler, struct dlog_regex_state *state)
{
    unsigned char letter = *compiler->next;
    if (!letter)
        return set_error(compiler, "the pattern ends with a backslash; expected a character after it");
    compiler->next++;
    if (letter == 'w' || letter == 'W') {
        accept_class(state, "alnum", 5);
        accept_range(state, '_', '_');
    } else if (letter == 's' || letter == 'S') {
        accept_class(state, "space", 5);
    } else if (isalnum(letter) || strchr("<>`'", letter)) {
        return set_error(compiler,
                         "unsupported escape; expected \\w, \\W, \\s, \\S or an escaped metacharacter");
    } else {
        accept_range(state, letter, letter);
    }
    if (letter == 'W' || letter == 'S')
        invert_byte_set(state);
    return true;
}

static bool parse_alternatives(struct compiler *compiler);

static bool parse_atom(struct compiler *compiler)
{
    unsigned char first = *compiler->next++;
    if (first == '(') {
        if (++compiler->depth > MAX_GROUP_DEPTH)
            return set_error(compiler, "groups are nested more than 32 levels deep");
        if (!parse_alternatives(compiler) || *compiler->next != ')')
            return set_error(compiler, "'(' has no matching ')'");
        compiler->next++;
        compiler->depth--;
        return true;
    }
    if (strchr("*+?{", first))
        return set_error(compiler,
                         "a quantifier has no operand (this is not a shell pattern: write .* for *)");
    if (!insert_state(compiler, compiler->state_count,
                      first == '^'   ? ASSERT_START
                      : first == '$' ? ASSERT_END
                                     : MATCH_BYTE,
                      0))
        return false;
    struct dlog_regex_state *state = &compiler->states[compiler->state_count - 1];
    if (first == '[')
        return parse_bracket_expression(compiler, state);
    if (first == '\\')
        return parse_escape(compiler, state);
    accept_range(state, first == '.' ? 0 : first, first == '.' ? 255 : first);
    return true;
}

/* Applies a quantifier to the states from index `start` to the end. */
static bool repeat_states(struct compiler *compiler, int start, long min_count, long max_count)
{
    int length = compiler->state_count - start;
    long copies = max_count != UNBOUNDED ? max_count : min_count ? min_count : 1;
    if (copies >= DLOG_MAX_REGEX_STATES || !check_capacity(compiler, (int)copies * (length + 2)))
        return set_error(compiler, TOO_MANY_STATES);
    for (long i = 1; i < copies; i++)
        memcpy(&compiler->states[start + i * length], &compiler->states[start],
               length * sizeof *compiler->states);
    compiler->state_count = start + (int)copies * length;
    if (max_count == UNBOUNDED)
        insert_state(compiler, compiler->state_count, SPLIT, -length);
    for (long i = copies - 1; i >= min_count; i--)
        insert_state(compiler, start + (int)i * length, SPLIT,
                     compiler->state_count - (start + (int)i * length) + 1);
    return true;
}

static long parse_count(struct compiler *compiler, long default_count)
{
    return isdigit((unsigned char)*compiler->next) ? strtol(compiler->next, (char **)&compiler->next, 10)
                                                   : default_count;
}

static bool parse_piece(struct compiler *compiler)
{
    int start = compiler->state_count;
    bool ok = parse_atom(compiler);
    while (ok && *compiler->next && strchr("*+?{", *compiler->next)) {
        char quantifier = *compiler->next++;
        long min_count = quantifier == '+', max_count = quantifier == '?' ? 1 : UNBOUNDED;
        if (quantifier == '{') {
            max_count = min_count = parse_count(compiler, 0);
            if (*compiler->next == ',') {
                compiler->next++;
                max_count = parse_count(compiler, UNBOUNDED);
            }
            if (*compiler->next != '}' || (max_count != UNBOUNDED && max_count < min_count))
                return set_error(
                    compiler, "invalid repetition count; expected {N}, {MIN,} or {MIN,MAX} with MIN <= MAX");
            compiler->next++;
        }
        ok = repeat_states(compiler, start, min_count, max_count);
    }
    return ok;
}

static bool parse_sequence(struct compiler *compiler)
{
    while (*compiler->next && *compiler->next != '|' && (*compiler->next != ')' || !compiler->depth))
        if (!parse_piece(compiler))
            return false;
    return true;
}

static bool parse_alternatives(struct compiler *compiler)
{
    int start = compiler->state_count;
    bool ok = parse_sequence(compiler);
    while (ok && *compiler->next == '|') {
        compiler->next++;
        if (!insert_state(compiler, start, SPLIT, compiler->state_count - start + 2) ||
            !insert_state(compiler, compiler->state_count, JUMP, 0))
            return false;
        int jump = compiler->state_count - 1;
        ok = parse_sequence(compiler);
        compiler->states[jump].jump = (int16_t)(compiler->state_count - jump);
    }
    return ok;
}

size_t dlog_regex_compile(struct dlog_regex_state *states, const char *pattern, const char **error)
{
    struct compiler compiler = {.states = states, .next = pattern};
    bool ok = parse_alternatives(&compiler) && insert_state(&compiler, compiler.state_count, ACCEPT, 0);
    *error = compiler.error;
    return ok ? compiler.state_count : 0;
}

/* Bit sets keep the matcher's stack frame small, because it runs on the job's stack. */
enum { SET_WORDS = DLOG_MAX_REGEX_STATES / 64 };

struct state_set {
    uint64_t present[SET_WORDS];
    uint64_t unvisited[SET_WORDS];
    unsigned unvisited_words; /* bit N is set if unvisited[N] is not 0 */
};

static void add_state(struct state_set *set, int index)
{
    uint64_t bit = (uint64_t)1 << index % 64;
    if (!(set->present[index / 64] & bit)) {
        set->present[index / 64] |= bit;
        set->unvisited[index / 64] |= bit;
        set->unvisited_words |= 1U << index / 64;
    }
}

/* Marks a state of `set` as visited, and returns its index. There must be an unvisited one. */
static int visit_next_state(struct state_set *set)
{
    int word = __builtin_ctz(set->unvisited_words), bit = __builtin_ctzll(set->unvisited[word]);
    if (!(set->unvisited[word] &= set->unvisited[word] - 1))
        set->unvisited_words &= ~(1U << word);
    return word * 64 + bit;
}

bool dlog_regex_matches(const struct dlog_regex_state *states, const char *text, size_t length)
{
    struct state_set sets[2] = {0};
    for (size_t offset = 0; offset <= length; offset++) {
        struct state_set *current = &sets[offset % 2], *next = &sets[!(offset % 2)];
        unsigned char byte = offset < length ? text[offset] : 0;
        memset(next->present, 0, sizeof next->present);
        add_state(current, 0);
        while (current->unvisited_words) {
            int index = visit_next_state(current), opcode = states[index].opcode;
            if (opcode == ACCEPT)
                return true;
            if (opcode == MATCH_BYTE && states[index].bytes[byte / 8] >> byte % 8 & 1)
                add_state(next, index + 1);
            if (opcode == SPLIT || (opcode == ASSERT_START && offset == 0) ||
                (opcode == ASSERT_END && offset == length))
                add_state(current, index + 1);
            if (opcode == SPLIT || opcode == JUMP)
                add_state(current, index + states[index].jump);
        }
    }
    return false;
}
