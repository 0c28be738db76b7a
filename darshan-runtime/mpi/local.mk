if BUILD_MPI
runtime_sources += \
	darshan-runtime/mpi/clock-sync.c darshan-runtime/mpi/clock-sync.h \
	darshan-runtime/mpi/communicator.c darshan-runtime/mpi/communicator.h \
	darshan-runtime/mpi/init-finalize.c \
	darshan-runtime/mpi/launch-token.c darshan-runtime/mpi/launch-token.h \
	darshan-runtime/mpi/parts/election.c darshan-runtime/mpi/parts/election.h \
	darshan-runtime/mpi/parts/log-warning.h \
	darshan-runtime/mpi/parts/merge-parts.c darshan-runtime/mpi/parts/merge-parts.h \
	darshan-runtime/mpi/parts/node-part.c darshan-runtime/mpi/parts/node-part.h \
	darshan-runtime/mpi/pmi-client.c darshan-runtime/mpi/pmi-client.h \
	darshan-runtime/mpi/pmix-abi.h \
	darshan-runtime/mpi/presence.c darshan-runtime/mpi/presence.h \
	darshan-runtime/mpi/presence-keys.h \
	darshan-runtime/mpi/presence-pmi.c darshan-runtime/mpi/presence-pmi.h \
	darshan-runtime/mpi/presence-pmix.c darshan-runtime/mpi/presence-pmix.h \
	darshan-runtime/mpi/rank-init.c darshan-runtime/mpi/rank-init.h \
	darshan-runtime/mpi/rank-shutdown.c darshan-runtime/mpi/rank-shutdown.h \
	darshan-runtime/mpi/rendezvous.c darshan-runtime/mpi/rendezvous.h \
	darshan-runtime/mpi/reduce/gather.c darshan-runtime/mpi/reduce/gather.h \
	darshan-runtime/mpi/reduce/reduce.c darshan-runtime/mpi/reduce/reduce.h \
	darshan-runtime/mpi/reduce/serial.c darshan-runtime/mpi/reduce/serial.h \
	darshan-runtime/mpi/reduce/shared-records.c darshan-runtime/mpi/reduce/shared-records.h \
	darshan-runtime/mpi/reduce/spool.c darshan-runtime/mpi/reduce/spool.h \
	darshan-runtime/mpi/reduce/tree.c darshan-runtime/mpi/reduce/tree.h
shared_runtime_sources += darshan-runtime/mpi/recognize.c
endif
