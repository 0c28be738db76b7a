#include "darshan-util/reader/layouts.h"

// clang-format off
/* The MPI calls in stored order. Those that carry a message also have counters of message sizes. */
#define APMPI_CALLS(X, WITH_MESSAGE, WITHOUT_MESSAGE) \
    WITH_MESSAGE(X, MPI_SEND) WITH_MESSAGE(X, MPI_SSEND) WITH_MESSAGE(X, MPI_RSEND) \
    WITH_MESSAGE(X, MPI_BSEND) WITH_MESSAGE(X, MPI_RECV) WITH_MESSAGE(X, MPI_SENDRECV) \
    WITH_MESSAGE(X, MPI_SENDRECV_REPLACE) WITH_MESSAGE(X, MPI_ISEND) WITH_MESSAGE(X, MPI_ISSEND) \
    WITH_MESSAGE(X, MPI_IRSEND) WITH_MESSAGE(X, MPI_IBSEND) WITH_MESSAGE(X, MPI_IRECV) \
    WITHOUT_MESSAGE(X, MPI_PROBE) WITHOUT_MESSAGE(X, MPI_IPROBE) WITHOUT_MESSAGE(X, MPI_TEST) \
    WITHOUT_MESSAGE(X, MPI_TESTANY) WITHOUT_MESSAGE(X, MPI_TESTALL) WITHOUT_MESSAGE(X, MPI_TESTSOME) \
    WITHOUT_MESSAGE(X, MPI_WAIT) WITHOUT_MESSAGE(X, MPI_WAITANY) WITHOUT_MESSAGE(X, MPI_WAITALL) \
    WITHOUT_MESSAGE(X, MPI_WAITSOME) WITHOUT_MESSAGE(X, MPI_BARRIER) WITHOUT_MESSAGE(X, MPI_IBARRIER) \
    WITH_MESSAGE(X, MPI_BCAST) WITH_MESSAGE(X, MPI_GATHER) WITH_MESSAGE(X, MPI_GATHERV) \
    WITH_MESSAGE(X, MPI_SCATTER) WITH_MESSAGE(X, MPI_SCATTERV) WITH_MESSAGE(X, MPI_SCAN) \
    WITH_MESSAGE(X, MPI_EXSCAN) WITH_MESSAGE(X, MPI_ALLGATHER) WITH_MESSAGE(X, MPI_ALLGATHERV) \
    WITH_MESSAGE(X, MPI_REDUCE) WITH_MESSAGE(X, MPI_ALLREDUCE) WITH_MESSAGE(X, MPI_REDUCE_SCATTER) \
    WITH_MESSAGE(X, MPI_ALLTOALL) WITH_MESSAGE(X, MPI_ALLTOALLV) WITH_MESSAGE(X, MPI_ALLTOALLW) \
    WITH_MESSAGE(X, MPI_IBCAST) WITH_MESSAGE(X, MPI_IGATHER) WITH_MESSAGE(X, MPI_IGATHERV) \
    WITH_MESSAGE(X, MPI_ISCATTER) WITH_MESSAGE(X, MPI_ISCATTERV) WITH_MESSAGE(X, MPI_ISCAN) \
    WITH_MESSAGE(X, MPI_IEXSCAN) WITH_MESSAGE(X, MPI_IALLGATHER) WITH_MESSAGE(X, MPI_IALLGATHERV) \
    WITH_MESSAGE(X, MPI_IREDUCE) WITH_MESSAGE(X, MPI_IALLREDUCE) WITH_MESSAGE(X, MPI_IREDUCE_SCATTER) \
    WITH_MESSAGE(X, MPI_IALLTOALL) WITH_MESSAGE(X, MPI_IALLTOALLV) WITH_MESSAGE(X, MPI_IALLTOALLW) \
    WITH_MESSAGE(X, MPI_PUT) WITH_MESSAGE(X, MPI_GET) WITH_MESSAGE(X, MPI_ACCUMULATE) \
    WITH_MESSAGE(X, MPI_GET_ACCUMULATE) WITHOUT_MESSAGE(X, MPI_FETCH_AND_OP) \
    WITHOUT_MESSAGE(X, MPI_COMPARE_AND_SWAP) WITHOUT_MESSAGE(X, MPI_WIN_FENCE) \
    WITHOUT_MESSAGE(X, MPI_WIN_START) WITHOUT_MESSAGE(X, MPI_WIN_COMPLETE) WITHOUT_MESSAGE(X, MPI_WIN_POST) \
    WITHOUT_MESSAGE(X, MPI_WIN_WAIT) WITHOUT_MESSAGE(X, MPI_WIN_TEST) WITHOUT_MESSAGE(X, MPI_WIN_LOCK) \
    WITHOUT_MESSAGE(X, MPI_WIN_UNLOCK) WITHOUT_MESSAGE(X, MPI_WIN_UNLOCK_ALL) \
    WITHOUT_MESSAGE(X, MPI_WIN_FLUSH) WITHOUT_MESSAGE(X, MPI_WIN_FLUSH_ALL) \
    WITHOUT_MESSAGE(X, MPI_WIN_FLUSH_LOCAL) WITHOUT_MESSAGE(X, MPI_WIN_FLUSH_LOCAL_ALL) \
    WITHOUT_MESSAGE(X, MPI_WIN_SYNC)
#define APMPI_COUNT(X, call) X(call##_CALL_COUNT, SUM, "calls")
#define APMPI_SIZES(X, call) APMPI_COUNT(X, call) X(call##_TOTAL_BYTES, SUM, "bytes") \
    X(call##_MSG_SIZE_AGG_0_256, SUM, "messages of up to 256 bytes") \
    X(call##_MSG_SIZE_AGG_256_1K, SUM, "messages of up to 1 KiB") \
    X(call##_MSG_SIZE_AGG_1K_8K, SUM, "messages of up to 8 KiB") \
    X(call##_MSG_SIZE_AGG_8K_256K, SUM, "messages of up to 256 KiB") \
    X(call##_MSG_SIZE_AGG_256K_1M, SUM, "messages of up to 1 MiB") \
    X(call##_MSG_SIZE_AGG_1M_PLUS, SUM, "larger messages")
#define APMPI_TIMES(X, call) X(call##_TOTAL_TIME, TIME, "seconds") \
    X(call##_MIN_TIME, SHORTEST, "seconds of the fastest call") \
    X(call##_MAX_TIME, LONGEST, "seconds of the slowest call")
#define APMPI_SYNC(X, call) X(call##_TOTAL_SYNC_TIME, TIME, "seconds of waiting for other ranks")
#define APMPI_COUNTERS(X) \
    APMPI_CALLS(X, APMPI_SIZES, APMPI_COUNT) \
    APMPI_CALLS(X, APMPI_TIMES, APMPI_TIMES) \
    APMPI_SYNC(X, MPI_BARRIER) APMPI_SYNC(X, MPI_BCAST) APMPI_SYNC(X, MPI_GATHER) \
    APMPI_SYNC(X, MPI_GATHERV) APMPI_SYNC(X, MPI_SCATTER) APMPI_SYNC(X, MPI_SCATTERV) \
    APMPI_SYNC(X, MPI_SCAN) APMPI_SYNC(X, MPI_EXSCAN) APMPI_SYNC(X, MPI_ALLGATHER) \
    APMPI_SYNC(X, MPI_ALLGATHERV) APMPI_SYNC(X, MPI_REDUCE) APMPI_SYNC(X, MPI_ALLREDUCE) \
    APMPI_SYNC(X, MPI_REDUCE_SCATTER) APMPI_SYNC(X, MPI_ALLTOALL) APMPI_SYNC(X, MPI_ALLTOALLV) \
    APMPI_SYNC(X, MPI_ALLTOALLW) \
    X(MPI_TOTAL_COMM_TIME, TIME, "seconds in MPI") \
    X(MPI_TOTAL_COMM_SYNC_TIME, TIME, "seconds of waiting in MPI")

#define APXC_FLITS(X, tile, channel) X(tile##_INQ_PRF_INCOMING_FLIT_VC##channel, SUM, "incoming flits")
#define APXC_STALLS(X, tile, bus) X(tile##_INQ_PRF_##bus##_STALL_CNT, SUM, "stalls")
#define APXC_NETWORK(X, tile) \
    APXC_FLITS(X, tile, 0) APXC_FLITS(X, tile, 1) APXC_FLITS(X, tile, 2) APXC_FLITS(X, tile, 3) \
    APXC_FLITS(X, tile, 4) APXC_FLITS(X, tile, 5) APXC_FLITS(X, tile, 6) APXC_FLITS(X, tile, 7) \
    APXC_STALLS(X, tile, ROWBUS)
#define APXC_PROCESSOR(X, tile) \
    APXC_FLITS(X, tile, 0) APXC_FLITS(X, tile, 4) APXC_STALLS(X, tile, REQ_ROWBUS) APXC_STALLS(X, tile, RSP_ROWBUS)
#define APXC_ROW(X, TILE, row) \
    TILE(X, row##_0) TILE(X, row##_1) TILE(X, row##_2) TILE(X, row##_3) \
    TILE(X, row##_4) TILE(X, row##_5) TILE(X, row##_6) TILE(X, row##_7)
#define APXC_COUNTERS(X) \
    X(APXC_GROUP, ANY, "the router's group") X(APXC_CHASSIS, ANY, "the router's chassis") \
    X(APXC_BLADE, ANY, "the router's blade") X(APXC_NODE, ANY, "the node that read the router's counters") \
    APXC_ROW(X, APXC_NETWORK, APXC_AR_RTR_0) APXC_ROW(X, APXC_NETWORK, APXC_AR_RTR_1) \
    APXC_ROW(X, APXC_NETWORK, APXC_AR_RTR_2) APXC_ROW(X, APXC_NETWORK, APXC_AR_RTR_3) \
    APXC_ROW(X, APXC_NETWORK, APXC_AR_RTR_4) APXC_ROW(X, APXC_PROCESSOR, APXC_AR_RTR_PT_5)

#define COUNTER_ROW(name, rule, description) {DLOG_##rule, sizeof #name - 1, #name "\0", description "\0"},
#define DEFINE_COUNTER_TABLE(P) static const struct dlog_counter P##_table[] = {{0}, {0}, P##_COUNTERS(COUNTER_ROW)}
#define COUNTER_FIELDS(P) .word_count = sizeof P##_table / sizeof *P##_table, .counters = P##_table

DEFINE_COUNTER_TABLE(BGQ);
DEFINE_COUNTER_TABLE(MDHIM);
DEFINE_COUNTER_TABLE(APXC);
DEFINE_COUNTER_TABLE(APMPI);
static_assert(sizeof APMPI_table / sizeof *APMPI_table == APMPI_WORDS, "APMPI_WORDS in layouts.h must equal the size of the counter table");

static const struct dlog_module bgq = {"BG/Q", 2, COUNTER_FIELDS(BGQ)};
static const struct dlog_module mdhim = {"MDHIM", 1, COUNTER_FIELDS(MDHIM)};
static const struct dlog_module apxc = {"APXC", 1, COUNTER_FIELDS(APXC)};
static const struct dlog_module apmpi = {"APMPI", 1, COUNTER_FIELDS(APMPI), .extra_bytes = APMPI_HOST_SIZE};
// clang-format on

const struct dlog_module *dlog_get_record_layout(enum dlog_region region)
{
    static const struct dlog_module *const read_only_modules[DLOG_REGIONS] = {
        [DLOG_BGQ] = &bgq, [DLOG_MDHIM] = &mdhim, [DLOG_APXC] = &apxc, [DLOG_APMPI] = &apmpi};
    return read_only_modules[region] ? read_only_modules[region] : &dlog_modules[region];
}

const char *dlog_region_name(enum dlog_region region)
{
    return (unsigned)region < DLOG_REGIONS ? dlog_modules[region].name : NULL;
}
