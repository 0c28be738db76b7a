#include "darshan-util/cc/arguments.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Options that stop before linking, that produce a library or an object file, or that produce an executable
 * without libc or for another word size. All patterns are extended globs (FNM_EXTMATCH). */
static const char not_profilable_options[] =
    "@(-c|-S|-E|-M|-MM|--compile|--assemble|--preprocess|-fsyntax-only|--analyze|--precompile|-emit-ast|"
    "?(-)-shared|-Bshareable|-qmkshrobj|-r|--relocatable|-nostdlib|-nodefaultlibs|-nostartfiles|-nolibc|"
    "-m32|-mx32|-m16)";
static const char not_profilable_linker_options[] =
    "-Wl?(,*),@(?(-)-shared|-Bshareable|-r|--relocatable)?(,*)";
static const char options_with_value[] =
    "-@([oxDUILJBTuez]|M[FTQ]|include|imacros|isystem|iquote|idirafter|isysroot|iprefix|-sysroot|target|arch|"
    "-param|module|Xassembler|Xpreprocessor|Xclang|mllvm)";
static const char header_files[] = "*.@(h|hh|hp|hpp|hxx|h++|H|HPP|tcc)";

/* Response files can include each other, also in a cycle. */
enum { MAX_RESPONSE_FILE_DEPTH = 4 };

struct argument_parser {
    struct cc_invocation invocation;
    bool expects_value;      /* the next argument is the value of an option */
    bool expects_language;   /* the next argument is the value of -x */
    bool inputs_are_headers; /* the last -x option selected a header language, such as c-header */
    int response_file_depth;
};

bool cc_matches_glob(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static void parse_argument(struct argument_parser *parser, const char *argument);

/* Only a regular file is read, because reading a pipe would consume the compiler's input. Any other response
 * file is assumed to name a link input. */
static void parse_response_file(struct argument_parser *parser, const char *path) // NOLINT(misc-no-recursion)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file) {
        parser->invocation.has_link_input = true;
        parser->invocation.has_stream_input = true;
        return;
    }
    char argument[PATH_MAX];
    while (fscanf(file, "%*[ \t\r\n\"']") != EOF && fscanf(file, "%4095[^ \t\r\n\"']", argument) == 1)
        parse_argument(parser, argument);
    fclose(file);
}

static void parse_argument(struct argument_parser *parser, const char *argument) // NOLINT(misc-no-recursion)
{
    struct cc_invocation *invocation = &parser->invocation;
    if (*argument == '@' && parser->response_file_depth < MAX_RESPONSE_FILE_DEPTH) {
        parser->response_file_depth++;
        parse_response_file(parser, argument + 1);
        parser->response_file_depth--;
        return;
    }
    if (parser->expects_language || cc_matches_glob("-x?*", argument))
        parser->inputs_are_headers = cc_matches_glob("*-header", argument);
    parser->expects_language = !strcmp(argument, "-x");
    bool is_value = parser->expects_value;
    parser->expects_value = !is_value && cc_matches_glob(options_with_value, argument);
    if (is_value)
        return;
    if (*argument != '-' || !argument[1] || argument[1] == 'l')
        invocation->has_link_input |= !parser->inputs_are_headers && !cc_matches_glob(header_files, argument);
    invocation->has_stream_input |= cc_matches_glob("@(-|/dev/stdin|/dev/fd/*|/proc/self/fd/*)", argument);
    invocation->is_not_profilable |= cc_matches_glob(not_profilable_options, argument) ||
                                     cc_matches_glob(not_profilable_linker_options, argument);
    invocation->is_static |= cc_matches_glob("?(-)-static?(-pie)", argument);
    invocation->has_static_mpi |= !strcmp(argument, "-static-mpi");
    invocation->has_profiler |= cc_matches_glob("*@(-ldarshan-stub|darshan-ld-opts)*", argument);
    if (cc_matches_glob("@(-show|?(-)-showme|-link[-_]info)", argument))
        invocation->query = CC_SHOW_COMMAND;
    if (cc_matches_glob("@(?(-)-showme:link|-show-link-info)", argument))
        invocation->query = CC_SHOW_FLAGS;
}

struct cc_invocation cc_parse_arguments(char **arguments)
{
    struct argument_parser parser = {0};
    while (*arguments)
        parse_argument(&parser, *arguments++);
    return parser.invocation;
}
