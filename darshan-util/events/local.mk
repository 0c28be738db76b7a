libdarshan_reader_la_SOURCES += \
	darshan-util/events/event-iterator.c \
	darshan-util/events/expand-dxt.c darshan-util/events/expand-dxt.h \
	darshan-util/events/extrapolate.c darshan-util/events/extrapolate.h \
	darshan-util/events/file-view.c darshan-util/events/file-view.h \
	darshan-util/events/pattern-interpreter.c darshan-util/events/pattern-interpreter.h \
	darshan-util/events/pattern-limits.c darshan-util/events/pattern-limits.h \
	darshan-util/events/trace-cursor.c darshan-util/events/trace-cursor.h
