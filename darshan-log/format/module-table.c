#include "darshan-log/format/module-table.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/format/counter-indices.h"

// clang-format off
/* The explicit NUL makes a string that is too long a compiler warning. C silently drops the terminator of a
 * string that fills its array exactly. */
#define COUNTER_ROW(name, rule, description) [name] = {DLOG_##rule, sizeof #name - 1, #name "\0", description "\0"},
#define DEFINE_COUNTER_TABLE(P) static const struct dlog_counter P##_table[P##_WORDS] = {P##_COUNTERS(COUNTER_ROW)}; \
    _Static_assert((int)P##_WORDS <= DLOG_MAX_WORDS, #P " has more words than DLOG_MAX_WORDS")
#define COUNTER_MEMBERS(P) .word_count = P##_WORDS, .counters = P##_table

DEFINE_COUNTER_TABLE(POSIX);
DEFINE_COUNTER_TABLE(MPIIO);
DEFINE_COUNTER_TABLE(STDIO);
DEFINE_COUNTER_TABLE(H5F);
DEFINE_COUNTER_TABLE(H5D);
DEFINE_COUNTER_TABLE(PNETCDF_FILE);
DEFINE_COUNTER_TABLE(PNETCDF_VAR);
DEFINE_COUNTER_TABLE(DFS);
DEFINE_COUNTER_TABLE(DAOS);
DEFINE_COUNTER_TABLE(PROCESS);
DEFINE_COUNTER_TABLE(META);
DEFINE_COUNTER_TABLE(LAYER);
DEFINE_COUNTER_TABLE(LEVELS);

const struct dlog_module dlog_modules[DLOG_REGIONS] = {
    [DLOG_POSIX] = {"POSIX", 4, COUNTER_MEMBERS(POSIX), .indices = DLOG_POSIX_INDICES},
    [DLOG_MPIIO] = {"MPI-IO", 3, COUNTER_MEMBERS(MPIIO), .indices = DLOG_MPIIO_INDICES},
    [DLOG_H5F] = {"H5F", 3, COUNTER_MEMBERS(H5F), .indices = {.meta_time = H5F_F_META_TIME, .opens = {H5F_OPENS}, .syncs = {H5F_FLUSHES}}},
    [DLOG_H5D] = {"H5D", 2, COUNTER_MEMBERS(H5D), .indices = {DLOG_DATASET_INDICES(H5D), .syncs = {H5D_FLUSHES}}},
    [DLOG_PNETCDF_FILE] = {"PNETCDF_FILE", 3, COUNTER_MEMBERS(PNETCDF_FILE),
        .indices = {DLOG_BYTES_INDICES(PNETCDF_FILE), .meta_time = PNETCDF_FILE_F_META_TIME,
            .opens = {PNETCDF_FILE_CREATES, PNETCDF_FILE_OPENS}, .syncs = {PNETCDF_FILE_SYNCS},
            .wait_time = PNETCDF_FILE_F_WAIT_TIME}},
    [DLOG_PNETCDF_VAR] = {"PNETCDF_VAR", 1, COUNTER_MEMBERS(PNETCDF_VAR),
        .indices = DLOG_ARRAY_INDICES(PNETCDF_VAR)},
    [DLOG_BGQ] = {"BG/Q", 2},
    [DLOG_LUSTRE] = {"LUSTRE", 2},
    [DLOG_STDIO] = {"STDIO", 2, COUNTER_MEMBERS(STDIO), .indices = {DLOG_TIME_INDICES(STDIO), DLOG_VARIANCE_INDICES(STDIO), DLOG_MAX_BYTE_INDICES(STDIO),
            .transfers = {STDIO_READS, STDIO_WRITES}, .opens = {STDIO_OPENS}, .syncs = {STDIO_FLUSHES},
            .seeks = STDIO_SEEKS}},
    [DLOG_DXT_POSIX] = {"DXT_POSIX", 1},
    [DLOG_DXT_MPIIO] = {"DXT_MPIIO", 2},
    [DLOG_MDHIM] = {"MDHIM", 1},
    [DLOG_APXC] = {"APXC", 1},
    [DLOG_APMPI] = {"APMPI", 1},
    [DLOG_HEATMAP] = {"HEATMAP", 1},
    [DLOG_DFS] = {"DFS", 1, COUNTER_MEMBERS(DFS), .extra_bytes = 32, .indices = {DLOG_TRANSFER_INDICES(DFS, _0_100, 1), .opens = {DFS_OPENS, DFS_GLOBAL_OPENS}, .stats = DFS_STATS}},
    [DLOG_DAOS] = {"DAOS", 1, COUNTER_MEMBERS(DAOS), .extra_bytes = 48, .indices = {DLOG_TRANSFER_INDICES(DAOS, _0_100, 1)}},
    [DLOG_TEXTS] = {"TEXTS", 1},
    [DLOG_PROCESS] = {"PROCESS", 1, COUNTER_MEMBERS(PROCESS), .indices = {DLOG_BYTES_INDICES(PROCESS)}},
    [DLOG_META] = {"META", 1, COUNTER_MEMBERS(META)},
    [DLOG_LAYER_MPIIO] = {"LAYER_MPIIO", 1, COUNTER_MEMBERS(LAYER), .indices = {DLOG_BYTES_INDICES(LAYER)}},
    [DLOG_LAYER_HDF5] = {"LAYER_HDF5", 1, COUNTER_MEMBERS(LAYER), .indices = {DLOG_BYTES_INDICES(LAYER)}},
    [DLOG_LAYER_PNETCDF] = {"LAYER_PNETCDF", 1, COUNTER_MEMBERS(LAYER), .indices = {DLOG_BYTES_INDICES(LAYER)}},
    [DLOG_LEVELS] = {"LEVELS", 1, COUNTER_MEMBERS(LEVELS)},
    [DLOG_EXACT] = {NULL, 1},
    [DLOG_PATTERN] = {NULL, 1},
};
// clang-format on

int64_t dlog_sum_record_bytes(const struct dlog_module *module, const dlog_word *record)
{
    const uint8_t *bytes = module->indices.bytes;
    return bytes[DLOG_READ]
               ? dlog_add_with_wraparound(record[bytes[DLOG_READ]].i, record[bytes[DLOG_WRITE]].i)
               : 0;
}

double dlog_sum_record_seconds(const struct dlog_module *module, const dlog_word *record)
{
    const struct dlog_counter_indices *indices = &module->indices;
    double seconds = indices->meta_time ? record[indices->meta_time].f : 0;
    if (indices->time[DLOG_READ])
        seconds += record[indices->time[DLOG_READ]].f + record[indices->time[DLOG_WRITE]].f;
    return seconds;
}
