/* Decodes the extended attribute lustre.lov, which describes how a file is striped. */
#ifndef DARSHAN_RUNTIME_MODULES_LUSTRE_LOV_DECODER_H
#define DARSHAN_RUNTIME_MODULES_LUSTRE_LOV_DECODER_H

#include "darshan-log/format.h"

#include <stddef.h>

/* Converts the attribute to a LUSTRE record, whose id and rank are left 0, and returns the record's size.
 * Returns 0 if the attribute is malformed, has no instantiated component, or needs more than `capacity`
 * bytes. */
size_t drt_lustre_decode_layout(const void *attribute, size_t size, struct dlog_lustre_record *record,
                                size_t capacity);

#endif
