/* Copies the state files of a node's ranks into one part beside the log (see darshan-log/state-file/parts.h).
 * The last rank on the node that reaches MPI_Finalize does that for all of them, so no rank waits for another
 * to arrive. */
#ifndef DARSHAN_RUNTIME_MPI_PARTS_NODE_PART_H
#define DARSHAN_RUNTIME_MPI_PARTS_NODE_PART_H

#include "darshan-runtime/process/process.h"

enum drt_part_result {
    DRT_NO_PART_WRITTEN,
    DRT_PART_WRITTEN,
    DRT_LAST_PART_WRITTEN, /* the parts appear to hold all ranks */
};

/* Called with the finalized state file of this rank's `process`. If this rank writes a part, the path of the
 * part's directory is written to `parts_directory`, and the other ranks' state files are removed. This rank's
 * stays, and leads `darshan recover` to the parts if the job is killed. */
enum drt_part_result drt_write_node_part(struct drt_process *process, char parts_directory[PATH_MAX]);

#endif
