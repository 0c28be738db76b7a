libdarshan_reader_la_SOURCES += \
	darshan-util/support/arena.c darshan-util/support/arena.h \
	darshan-util/support/arithmetic.h \
	darshan-util/support/array.h \
	darshan-util/support/error.c darshan-util/support/error.h \
	darshan-util/support/number.c darshan-util/support/number.h \
	darshan-util/support/task.c darshan-util/support/task.h \
	darshan-util/support/top-n.h \
	darshan-util/support/units.c darshan-util/support/units.h
libdarshan_tools_la_SOURCES += \
	darshan-util/support/choice.h \
	darshan-util/support/escape.c darshan-util/support/escape.h \
	darshan-util/support/installed-file.c darshan-util/support/installed-file.h \
	darshan-util/support/output-buffer.c darshan-util/support/output-buffer.h
