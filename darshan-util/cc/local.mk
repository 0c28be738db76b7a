libdarshan_tools_la_SOURCES += \
	darshan-util/cc/arguments.c darshan-util/cc/arguments.h \
	darshan-util/cc/build-settings.c darshan-util/cc/build-settings.h \
	darshan-util/cc/compiler-wrappers.c darshan-util/cc/compiler-wrappers.h \
	darshan-util/cc/link-command.c darshan-util/cc/link-command.h \
	darshan-util/cc/static-link.c darshan-util/cc/static-link.h \
	darshan-util/cc/subprocess.c darshan-util/cc/subprocess.h \
	darshan-util/cc/wrap-options.c darshan-util/cc/wrap-options.h
