#include "darshan-util/archive/server/server.h"

#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/archive/db/database.h"
#include "darshan-util/archive/index/log-file.h"
#include "darshan-util/archive/query/rankings.h"
#include "darshan-util/archive/query/result-table.h"
#include "darshan-util/output/report/html.h"
#include "darshan-util/output/report/report.h"
#include "darshan-util/support/choice.h"
#include "darshan-util/support/escape.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#if MHD_VERSION < 0x00097002
typedef int mhd_result;
#else
typedef enum MHD_Result mhd_result;
#endif

enum { MAX_ROW_LIMIT = 1000, MAX_CONNECTIONS = 256, IDLE_TIMEOUT_SECONDS = 30 };

static const unsigned char page_style[] = {
#include "archive-style.inc"
    0};
static const unsigned char page_scripts[] = {
#include "archive-scripts.inc"
    0};

/* A handler returns an HTTP status. With MHD_HTTP_OK it has written `body`; with any other it has set
 * `error`. */
struct request {
    const struct archive_server *server;
    struct MHD_Connection *connection;
    sqlite3 *db;
    FILE *body;
    const char *content_type;
    struct dlog_error error;
};

/* Returns NULL if the query parameter is absent or empty. */
static const char *get_parameter(const struct request *request, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && *value ? value : NULL;
}

/* Compares in constant time, so that response times do not reveal a prefix of the token. */
static bool has_valid_token(const struct request *request)
{
    const char *token = get_parameter(request, "token");
    if (!token || strlen(token) != sizeof request->server->token - 1)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < sizeof request->server->token; i++)
        difference |= token[i] ^ request->server->token[i];
    return !difference;
}

static int handle_main_page(struct request *request)
{
    fprintf(request->body,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>I/O archive</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n%s</style>\n<body>\n"
            "<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n<noscript>This page requires "
            "JavaScript.</noscript>\n"
            "<script>\n%s</script>\n</html>\n",
            page_style, page_scripts);
    return MHD_HTTP_OK;
}

static bool parse_ranking_parameters(struct request *request, struct archive_ranking *ranking)
{
    const char *metric = get_parameter(request, "by") ?: "time", *limit = get_parameter(request, "limit");
    struct archive_ranking_request parameters = {
        .subject = get_parameter(request, "subject"),
        .metric = dlog_find_choice(ARCHIVE_METRIC_NAMES, metric),
        .since = get_parameter(request, "since"),
        .until = get_parameter(request, "until"),
        .filter = {.user = get_parameter(request, "user"),
                   .account = get_parameter(request, "account"),
                   .program = get_parameter(request, "program"),
                   .file = get_parameter(request, "file"),
                   .file_system = get_parameter(request, "file_system"),
                   .search = get_parameter(request, "search")},
        .row_limit = limit ? strtoll(limit, NULL, 10) : ARCHIVE_DEFAULT_ROW_LIMIT,
    };
    if (parameters.metric < 0)
        return dlog_set_error(&request->error, "by is '%s', expected " ARCHIVE_METRIC_NAMES, metric);
    if (parameters.row_limit > MAX_ROW_LIMIT)
        return dlog_set_error(&request->error, "limit is %" PRId64 ", expected at most %d",
                              parameters.row_limit, MAX_ROW_LIMIT);
    return archive_parse_ranking(ranking, &parameters, &request->error);
}

/* Returns false, with errno set, on failure. */
static bool copy_file_to_stream(int fd, FILE *stream)
{
    char block[BUFSIZ];
    ssize_t size;
    for (off_t offset = 0; (size = pread(fd, block, sizeof block, offset)) > 0; offset += size)
        if (fwrite(block, 1, size, stream) != (size_t)size)
            return false;
    return size == 0;
}

/* An output buffer requires a descriptor, so the rows pass through the memory file `fd`. */
static bool write_ranking(struct request *request, const struct archive_ranking *ranking, int fd)
{
    struct output_buffer output;
    sqlite3_stmt *statement = NULL;
    if (output_buffer_open(&output, fd))
        statement = archive_prepare_ranking(request->db, ranking, &request->error);
    bool ok = statement && archive_write_result(&output, statement, ARCHIVE_FORMAT_JSON, &request->error);
    errno = output_buffer_close(&output);
    if (errno || (ok && !copy_file_to_stream(fd, request->body)))
        return dlog_set_error(&request->error, "cannot buffer the ranking: %m");
    return ok;
}

static int handle_ranking(struct request *request)
{
    struct archive_ranking ranking;
    if (!parse_ranking_parameters(request, &ranking))
        return MHD_HTTP_BAD_REQUEST;
    int fd = memfd_create("ranking", MFD_CLOEXEC);
    if (fd < 0) {
        dlog_set_error(&request->error, "cannot buffer the ranking: memfd_create: %m");
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
    bool ok = write_ranking(request, &ranking, fd);
    close(fd);
    request->content_type = "application/json";
    return ok ? MHD_HTTP_OK : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static int write_job_report(struct request *request, const char *log_path)
{
    char reason[DLOG_ERROR_SIZE];
    size_t max_memory = request->server->max_log_memory;
    int fd = archive_open_log(log_path, reason);
    struct dlog_reader *log = fd < 0 ? NULL : dlog_reader_open_fd(fd, reason);
    struct analysis *analysis = log ? analysis_create_with_limit(log, ANALYSIS_WITH_TRACE, max_memory) : NULL;
    int status = log ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_GONE;
    if (log && !analysis)
        archive_set_memory_limit_error(reason, max_memory);
    if (!analysis)
        dlog_set_error(&request->error, "cannot read the log %s: %s", log_path, reason);
    else if (!report_write_html(request->body, &(struct report){analysis, log_path}))
        dlog_set_out_of_memory(&request->error, "the job report");
    else
        status = MHD_HTTP_OK;
    analysis_free(analysis);
    dlog_reader_close(log);
    if (fd >= 0)
        close(fd);
    return status;
}

static int handle_job_report(struct request *request)
{
    const char *id = get_parameter(request, "id");
    sqlite3_stmt *job = archive_prepare_sql(request->db, "SELECT path FROM jobs WHERE id = %Q", id);
    int status = MHD_HTTP_NOT_FOUND;
    if (sqlite3_step(job) == SQLITE_ROW)
        status = write_job_report(request, archive_get_column_text(job, 0));
    else
        dlog_set_error(&request->error, "the index has no job with id '%s'", id ?: "");
    sqlite3_finalize(job);
    return status;
}

static int route_request(struct request *request, const char *method, const char *path)
{
    if (!has_valid_token(request)) {
        dlog_set_error(&request->error,
                       "missing or invalid token; use the URL that darshan archive serve printed");
        return MHD_HTTP_FORBIDDEN;
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        dlog_set_error(&request->error, "the HTTP method is %s, expected GET or HEAD", method);
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (!strcmp(path, "/"))
        return handle_main_page(request);
    bool is_ranking = !strcmp(path, "/top");
    if (!is_ranking && strcmp(path, "/job") != 0) {
        dlog_set_error(&request->error, "unknown path '%s', expected /, /top or /job", path);
        return MHD_HTTP_NOT_FOUND;
    }
    request->db = archive_open_read_only(request->server->database_path, &request->error);
    if (!request->db)
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    int status = is_ranking ? handle_ranking(request) : handle_job_report(request);
    sqlite3_close(request->db);
    return status;
}

/* Returns NULL if out of memory. */
static struct MHD_Response *create_error_response(const struct dlog_error *error)
{
    char text[4 * sizeof error->message];
    size_t size = dlog_escape_text(text, error->message, strlen(error->message)) - text;
    return MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
}

/* An MHD_AccessHandlerCallback. MHD_NO closes the connection without a response. */
static mhd_result handle_request(void *server, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **state)
{
    static const char *const security_headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
         "img-src data:; connect-src 'self'; frame-ancestors 'none'"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
    };
    (void)version, (void)upload, (void)upload_size, (void)state;
    char *body_text = NULL;
    size_t body_size = 0;
    struct request request = {.server = server,
                              .connection = connection,
                              .body = open_memstream(&body_text, &body_size),
                              .content_type = "text/html; charset=utf-8"};
    if (!request.body)
        return MHD_NO;
    int status = route_request(&request, method, path);
    bool is_body_complete = !ferror(request.body);
    is_body_complete &= fclose(request.body) == 0;
    struct MHD_Response *response = NULL;
    if (status != MHD_HTTP_OK)
        response = create_error_response(&request.error);
    else if (is_body_complete)
        response = MHD_create_response_from_buffer(body_size, body_text, MHD_RESPMEM_MUST_COPY);
    free(body_text);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type",
                            status == MHD_HTTP_OK ? request.content_type : "text/plain; charset=utf-8");
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(security_headers); i++)
        MHD_add_response_header(response, security_headers[i][0], security_headers[i][1]);
    mhd_result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

bool archive_start_server(struct archive_server *server, struct dlog_error *error)
{
    /* Each request opens its own connection. This one only reports an unusable index at start-up. */
    sqlite3 *db = archive_open_read_only(server->database_path, error);
    if (!db)
        return false;
    sqlite3_close(db);
    unsigned char random_bytes[ARCHIVE_TOKEN_BYTES];
    if (getrandom(random_bytes, sizeof random_bytes, 0) != sizeof random_bytes)
        return dlog_set_error(error, "cannot generate the access token: getrandom: %m");
    for (size_t i = 0; i < sizeof random_bytes; i++)
        sprintf(server->token + 2 * i, "%02x", random_bytes[i]);
    signal(SIGXFSZ, SIG_IGN); /* RLIMIT_FSIZE also applies to the memory file of a ranking */
    struct sockaddr_in address = {AF_INET, htons(server->port), {htonl(INADDR_LOOPBACK)}};
    server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION,
                                      server->port, NULL, NULL, handle_request, server, MHD_OPTION_SOCK_ADDR,
                                      &address, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                                      MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return dlog_set_error(error, "cannot listen on 127.0.0.1 port %u: %m", server->port);
    server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return true;
}

void archive_stop_server(struct archive_server *server)
{
    MHD_stop_daemon(server->daemon);
}
