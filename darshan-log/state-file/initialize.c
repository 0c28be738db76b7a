#include "darshan-log/state-file/initialize.h"
#include "darshan-log/base/sys.h"

void dlog_state_file_init(struct dlog_state_file *header, const struct dlog_job_identity *identity,
                          int64_t start_ns)
{
    memcpy(header->magic, DLOG_STATE_FILE_MAGIC, sizeof header->magic);
    header->id = dlog_generate_random_id();
    header->used = DLOG_FIRST_BLOCK_OFFSET;
    header->identity = *identity;
    header->start_ns = start_ns;
    gethostname(header->host, sizeof header->host - 1);
    header->process[PROCESS_PID].i = getpid();
    header->process[PROCESS_PARENT_PID].i = getppid();
    for (int i = PROCESS_IGNORED_BYTES_READ; i <= PROCESS_CACHE_MISSES; i++)
        header->process[i].i = -1;
    header->process[PROCESS_F_USER_TIME].f = header->process[PROCESS_F_SYSTEM_TIME].f = -1;
}

uint32_t dlog_state_file_append_string(struct dlog_state_file *header, const char *text)
{
    uint32_t offset = header->used;
    struct dlog_string *string = dlog_get_block_address(header, offset);
    size_t size = strlen(text) + 1;
    string->block =
        (struct dlog_block){DLOG_TEXT_BLOCK, .line_count = dlog_count_cache_lines(sizeof *string + size)};
    memcpy(string->text, text, size);
    header->used += string->block.line_count * DLOG_CACHE_LINE_SIZE;
    return offset;
}
