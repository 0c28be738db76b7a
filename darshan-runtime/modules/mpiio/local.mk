if BUILD_MPI
runtime_sources += \
	darshan-runtime/modules/mpiio/hints.c darshan-runtime/modules/mpiio/hints.h \
	darshan-runtime/modules/mpiio/large-count-calls.c \
	darshan-runtime/modules/mpiio/mpiio-files.c darshan-runtime/modules/mpiio/mpiio-files.h \
	darshan-runtime/modules/mpiio/mpiio-metadata.c \
	darshan-runtime/modules/mpiio/mpiio-trace.c darshan-runtime/modules/mpiio/mpiio-trace.h \
	darshan-runtime/modules/mpiio/mpiio-transfers.c darshan-runtime/modules/mpiio/mpiio-transfers.h \
	darshan-runtime/modules/mpiio/requests.c darshan-runtime/modules/mpiio/requests.h \
	darshan-runtime/modules/mpiio/transfer-calls.c \
	darshan-runtime/modules/mpiio/transfer-wrappers.h
endif
