darshan_SOURCES += \
	darshan-util/cli/help/completion.c darshan-util/cli/help/completion.h \
	darshan-util/cli/help/man-pages.c darshan-util/cli/help/man-pages.h
