#include "darshan-log/format/layers.h"

#define LAYER_ROW(identifier, name, trace_layer, ...) {name, trace_layer, __VA_ARGS__},
const struct dlog_io_layer_info dlog_io_layers[DLOG_IO_LAYER_COUNT] = {DLOG_IO_LAYERS(LAYER_ROW)};

#define TRACE_LAYER_BIT(identifier, name, trace_layer, ...) | 1 << ((trace_layer) + 1)
static_assert((1 DLOG_IO_LAYERS(TRACE_LAYER_BIT)) == (2 << DLOG_LAYERS) - 1,
              "every enum dlog_layer value needs a row in DLOG_IO_LAYERS");

enum dlog_io_layer dlog_find_layer_by_region(enum dlog_region region)
{
    for (int layer = 0; region != DLOG_NAMES && layer < DLOG_IO_LAYER_COUNT; layer++) {
        const struct dlog_io_layer_info *info = &dlog_io_layers[layer];
        if (region == info->file_region || region == info->dataset_region ||
            region == info->attribution_region || region == info->dxt_region)
            return layer;
    }
    return DLOG_IO_LAYER_COUNT;
}

enum dlog_io_layer dlog_find_layer_by_trace_layer(enum dlog_layer trace_layer)
{
    for (int layer = 0; (unsigned)trace_layer < DLOG_LAYERS && layer < DLOG_IO_LAYER_COUNT; layer++)
        if (dlog_io_layers[layer].trace_layer == (int)trace_layer)
            return layer;
    return DLOG_IO_LAYER_COUNT;
}
