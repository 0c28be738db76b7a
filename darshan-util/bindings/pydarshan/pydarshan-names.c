/* The arrays of counter names that upstream's library exports and PyDarshan reads. They are filled from the
 * counter tables when the library is loaded. Each ends with a sentinel string. */
#include "darshan-util/reader/layouts.h"

// clang-format off
#define MODULES(X) \
    X(posix, POSIX) X(mpiio, MPIIO) X(stdio, STDIO) X(h5f, H5F) X(h5d, H5D) X(pnetcdf_file, PNETCDF_FILE) \
    X(pnetcdf_var, PNETCDF_VAR) X(bgq, BGQ) X(dfs, DFS) X(daos, DAOS)
#define DEFINE_NAME_ARRAYS(prefix, MODULE) const char *prefix##_counter_names[MODULE##_WORDS], *prefix##_f_counter_names[MODULE##_WORDS];
#define FILL_NAME_ARRAYS(prefix, MODULE) fill_module_names(DLOG_##MODULE, prefix##_counter_names, #MODULE "_NUM_INDICES", prefix##_f_counter_names, #MODULE "_F_NUM_INDICES");
MODULES(DEFINE_NAME_ARRAYS)
// clang-format on

enum { APXC_FIRST_TILE = DLOG_FIRST_COUNTER + 4 };

const char *apxc_counter_names[APMPI_WORDS], *apmpi_counter_names[APMPI_WORDS],
    *apmpi_f_mpiop_totaltime_counter_names[APMPI_WORDS], *apmpi_f_mpiop_synctime_counter_names[APMPI_WORDS],
    *apmpi_f_mpi_global_counter_names[APMPI_WORDS];

const char *lustre_comp_counter_names[] = {"LUSTRE_COMP_STRIPE_SIZE",    "LUSTRE_COMP_STRIPE_COUNT",
                                           "LUSTRE_COMP_STRIPE_PATTERN", "LUSTRE_COMP_FLAGS",
                                           "LUSTRE_COMP_EXT_START",      "LUSTRE_COMP_EXT_END",
                                           "LUSTRE_COMP_MIRROR_ID",      "LUSTRE_COMP_NUM_INDICES"};

static void fill_name_array(const char **names, enum dlog_region region, size_t first, size_t end,
                            const char *sentinel)
{
    for (size_t i = first; i < end; i++)
        *names++ = dlog_get_record_layout(region)->counters[i].name;
    *names = sentinel;
}

static void fill_module_names(enum dlog_region region, const char **integer_names,
                              const char *integer_sentinel, const char **real_names,
                              const char *real_sentinel)
{
    const struct dlog_module *module = dlog_get_record_layout(region);
    /* PyDarshan does not treat the file id at the start of a dataset record as a counter. */
    size_t first = DLOG_FIRST_COUNTER + (module->counters[DLOG_FIRST_COUNTER].rule == DLOG_REFERENCE),
           first_real = first;
    while (!dlog_is_real_rule(module->counters[first_real].rule))
        first_real++;
    fill_name_array(integer_names, region, first, first_real, integer_sentinel);
    fill_name_array(real_names, region, first_real, module->word_count, real_sentinel);
}

__attribute__((constructor)) static void fill_all_name_arrays(void)
{
    MODULES(FILL_NAME_ARRAYS)
    fill_name_array(apxc_counter_names, DLOG_APXC, APXC_FIRST_TILE,
                    dlog_get_record_layout(DLOG_APXC)->word_count, "APXC_NUM_INDICES");
    fill_name_array(apmpi_counter_names, DLOG_APMPI, DLOG_FIRST_COUNTER, APMPI_FIRST_TIME,
                    "APMPI_NUM_INDICES");
    fill_name_array(apmpi_f_mpiop_totaltime_counter_names, DLOG_APMPI, APMPI_FIRST_TIME, APMPI_FIRST_SYNC,
                    "APMPI_F_MPIOP_TOTALTIME_NUM_INDICES");
    fill_name_array(apmpi_f_mpiop_synctime_counter_names, DLOG_APMPI, APMPI_FIRST_SYNC, APMPI_COMM_TIME,
                    "APMPI_F_MPIOP_SYNCTIME_NUM_INDICES");
    fill_name_array(apmpi_f_mpi_global_counter_names, DLOG_APMPI, APMPI_COMM_TIME, APMPI_WORDS,
                    "APMPI_F_MPI_GLOBAL_NUM_INDICES");
}
