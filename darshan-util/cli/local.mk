# The command-line framework, which darshan and darshan-archive both use.
cli_framework_sources = \
	darshan-util/cli/bulk-output.c darshan-util/cli/bulk-output.h \
	darshan-util/cli/command.h \
	darshan-util/cli/dispatch.c darshan-util/cli/dispatch.h \
	darshan-util/cli/help/usage.c darshan-util/cli/help/usage.h \
	darshan-util/cli/input.c darshan-util/cli/input.h \
	darshan-util/cli/messages.c darshan-util/cli/messages.h \
	darshan-util/cli/options.c darshan-util/cli/options.h \
	darshan-util/cli/output.c darshan-util/cli/output.h

darshan_SOURCES += $(cli_framework_sources) \
	darshan-util/cli/analyzer.c \
	darshan-util/cli/cc.c \
	darshan-util/cli/commands.c darshan-util/cli/commands.h \
	darshan-util/cli/config.c \
	darshan-util/cli/convert.c \
	darshan-util/cli/counters.c \
	darshan-util/cli/diff.c \
	darshan-util/cli/dxt-parser.c \
	darshan-util/cli/export.c \
	darshan-util/cli/help.c \
	darshan-util/cli/main.c \
	darshan-util/cli/merge.c \
	darshan-util/cli/parser.c \
	darshan-util/cli/recover.c \
	darshan-util/cli/replay.c \
	darshan-util/cli/report.c \
	darshan-util/cli/run.c

include darshan-util/cli/help/local.mk
