runtime_sources += \
	darshan-runtime/modules/posix/async.c darshan-runtime/modules/posix/async.h \
	darshan-runtime/modules/posix/chdir.c \
	darshan-runtime/modules/posix/close.c \
	darshan-runtime/modules/posix/dprintf.c \
	darshan-runtime/modules/posix/kernel-copy.c \
	darshan-runtime/modules/posix/libaio.c \
	darshan-runtime/modules/posix/liburing.c \
	darshan-runtime/modules/posix/metadata-calls.c darshan-runtime/modules/posix/metadata-calls.h \
	darshan-runtime/modules/posix/mmap.c \
	darshan-runtime/modules/posix/open.c darshan-runtime/modules/posix/open.h \
	darshan-runtime/modules/posix/posix-aio.c \
	darshan-runtime/modules/posix/read-write.c darshan-runtime/modules/posix/read-write.h \
	darshan-runtime/modules/posix/seek.c \
	darshan-runtime/modules/posix/stat.c \
	darshan-runtime/modules/posix/user-memory.c darshan-runtime/modules/posix/user-memory.h
