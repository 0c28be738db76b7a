# The log format, state file and settings code, which the runtime and the tools both link.
# These three headers are installed, under the same relative path.
log_sources = darshan-log/counters.h darshan-log/event.h darshan-log/format.h

include darshan-log/base/local.mk
include darshan-log/format/local.mk
include darshan-log/config/local.mk
include darshan-log/trace/local.mk
include darshan-log/state-file/local.mk
include darshan-log/build/local.mk

noinst_LTLIBRARIES += libdarshan-log.la
libdarshan_log_la_SOURCES = $(log_sources)
libdarshan_log_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libdarshan_log_la_LIBADD = -lz
