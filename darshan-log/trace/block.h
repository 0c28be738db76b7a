/* The codec of one block of trace rows. */
#ifndef DARSHAN_LOG_TRACE_BLOCK_H
#define DARSHAN_LOG_TRACE_BLOCK_H

#include "darshan-log/trace/section.h"

/* The codec's working memory. The caller provides dlog_coder_size bytes, which need no initialization. */
struct dlog_coder;
extern const size_t dlog_coder_size;

/* Encodes `row_count` rows as one DLOG_BLOCK_ITEM, including its header. `output` has a capacity of
 * DLOG_BLOCK_SIZE bytes. Returns the size of the item. */
size_t dlog_encode_block(struct dlog_coder *coder, uint32_t thread, const struct dlog_row *rows,
                         size_t row_count, char *output);
/* `rows` has a capacity of DLOG_BLOCK_ROWS. Returns false if the block is corrupt. */
bool dlog_decode_block(struct dlog_coder *coder, const struct dlog_item *item, const char *content,
                       struct dlog_row *rows);

#endif
