libdarshan_tools_la_SOURCES += \
	darshan-util/replay/accesses.c darshan-util/replay/accesses.h \
	darshan-util/replay/bandwidth-table.c darshan-util/replay/bandwidth-table.h \
	darshan-util/replay/context.h \
	darshan-util/replay/dependencies.c darshan-util/replay/dependencies.h \
	darshan-util/replay/directory.c darshan-util/replay/directory.h \
	darshan-util/replay/execute.c darshan-util/replay/execute.h \
	darshan-util/replay/handle-table.c darshan-util/replay/handle-table.h \
	darshan-util/replay/input-files.c darshan-util/replay/input-files.h \
	darshan-util/replay/load-trace.c darshan-util/replay/load-trace.h \
	darshan-util/replay/loader.h \
	darshan-util/replay/paths.c darshan-util/replay/paths.h \
	darshan-util/replay/plan-summary.c darshan-util/replay/plan-summary.h \
	darshan-util/replay/plan.h \
	darshan-util/replay/posix-handles.c darshan-util/replay/posix-handles.h \
	darshan-util/replay/posix-steps.c darshan-util/replay/posix-steps.h \
	darshan-util/replay/stages.c darshan-util/replay/stages.h \
	darshan-util/replay/step-errors.c darshan-util/replay/step-errors.h \
	darshan-util/replay/transfer-buffers.c darshan-util/replay/transfer-buffers.h

# The MPI part is a separate program, so that the darshan command never loads an MPI library.
if BUILD_REPLAY_MPI
replaydir = $(libexecdir)/darshan
replay_PROGRAMS = replay-mpi
replay_mpi_SOURCES = \
	darshan-util/cli/messages.c \
	darshan-util/cli/replay-mpi.c \
	darshan-util/replay/mpi-groups.c darshan-util/replay/mpi-groups.h \
	darshan-util/replay/mpiio-steps.c darshan-util/replay/mpiio-steps.h
replay_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
replay_mpi_LDADD = libdarshan-tools.la $(MPI_LIBS)
endif
