/* The state of one wrapped HDF5 call. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_CALL_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_CALL_H

#include "darshan-log/event.h"
#include "darshan-runtime/count/layer-calls.h"
#include "darshan-runtime/modules/hdf5/library.h"

struct drt_h5_call {
    struct drt_h5_library *library;
    struct drt_layer_call layer;
};

/* Starts timing the call, whose `library` the wrapper has set. Returns false if the call must be forwarded
 * without being counted. */
ALWAYS_INLINE bool drt_h5_begin_call(struct drt_h5_call *call)
{
    return drt_h5_is_counted(call->library) && drt_begin_layer_call(&call->layer, DLOG_AT_HDF5);
}

#endif
