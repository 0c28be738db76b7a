runtime_sources += \
	darshan-runtime/modules/stdio/c23-scanf.c \
	darshan-runtime/modules/stdio/control.c \
	darshan-runtime/modules/stdio/fileno.c \
	darshan-runtime/modules/stdio/formatted.c darshan-runtime/modules/stdio/formatted.h \
	darshan-runtime/modules/stdio/memory-streams.c \
	darshan-runtime/modules/stdio/stream.c darshan-runtime/modules/stdio/stream.h \
	darshan-runtime/modules/stdio/unformatted.c
