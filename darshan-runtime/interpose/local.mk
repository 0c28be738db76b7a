runtime_sources += \
	darshan-runtime/interpose/attributes.h \
	darshan-runtime/interpose/elf-object.h \
	darshan-runtime/interpose/libraries.h \
	darshan-runtime/interpose/symbols.h \
	darshan-runtime/interpose/wrap.h
shared_runtime_sources += \
	darshan-runtime/interpose/elf-object.c \
	darshan-runtime/interpose/exports.c darshan-runtime/interpose/exports.h \
	darshan-runtime/interpose/libraries.c \
	darshan-runtime/interpose/loaded-objects.c darshan-runtime/interpose/loaded-objects.h \
	darshan-runtime/interpose/namesakes.c darshan-runtime/interpose/namesakes.h \
	darshan-runtime/interpose/redirect.c darshan-runtime/interpose/redirect.h \
	darshan-runtime/interpose/sanitizer-order.c \
	darshan-runtime/interpose/symbols.c
if BUILD_MPI
runtime_sources += darshan-runtime/interpose/mpi-abi.c darshan-runtime/interpose/mpi-abi.h
endif
