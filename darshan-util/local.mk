# The reader library. The darshan command links it statically, so that it starts fast.
noinst_LTLIBRARIES += libdarshan-reader.la
libdarshan_reader_la_SOURCES =
libdarshan_reader_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition
libdarshan_reader_la_LIBADD = libdarshan-log.la $(CODEC_LIBS) -lpthread

lib_LTLIBRARIES += libdarshan-util.la
libdarshan_util_la_SOURCES = darshan-util/bindings/pydarshan/pydarshan.c darshan-util/bindings/pydarshan/pydarshan-names.c
libdarshan_util_la_LIBADD = libdarshan-reader.la
libdarshan_util_la_LDFLAGS = -export-symbols-regex '^(dlog_reader_(open|open_fd|close|error|job|metadata|mount|name|region|select|next|record_size|segments|fields|trace_kind)|dlog_events_(open|next|name|lost|lack_posix|close)|dlog_(region|layer|operation)_name|darshan_.*|.*_counter_names)$$'
include_HEADERS = darshan-util/include/darshan-reader.h darshan-util/include/darshan-events.h
formatdir = $(includedir)/darshan-log
format_HEADERS = darshan-log/counters.h darshan-log/event.h darshan-log/format.h
pkgconfig_DATA += darshan-util/darshan-util.pc
dist_doc_DATA = darshan-util/examples/heaviest-file.c

# Everything else below cli/: collection, analysis, output formats and replay.
noinst_LTLIBRARIES += libdarshan-tools.la
libdarshan_tools_la_SOURCES =
libdarshan_tools_la_CFLAGS = $(libdarshan_reader_la_CFLAGS)
libdarshan_tools_la_LIBADD = libdarshan-reader.la
AM_CPPFLAGS += -DLIBEXECDIR='"$(libexecdir)"'

bin_PROGRAMS += darshan
darshan_SOURCES =
darshan_LDADD = libdarshan-tools.la
classic_commands = parser dxt-parser convert merge diff analyzer config

completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += darshan-util/cli/help/completion.bash
install_hooks += install-commands
uninstall_hooks += uninstall-commands

# The darshan program generates the man pages, so a cross build installs none.
install-commands: darshan$(EXEEXT)
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(completiondir)' '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) $(srcdir)/darshan-util/cli/help/completion.bash '$(DESTDIR)$(completiondir)/darshan'
	for directory in '$(DESTDIR)$(bindir)' '$(DESTDIR)$(completiondir)'; do \
	    for name in $(classic_commands); do ln -sf darshan "$$directory/darshan-$$name" || exit; done; \
	done
if !CROSS_COMPILING
	umask 022 && ./darshan$(EXEEXT) help --man '$(DESTDIR)$(mandir)/man1'
endif

uninstall-commands:
	for name in $(classic_commands); do \
	    rm -f '$(DESTDIR)$(bindir)'/darshan-$$name '$(DESTDIR)$(completiondir)'/darshan-$$name; \
	done
	rm -f '$(DESTDIR)$(completiondir)/darshan' '$(DESTDIR)$(mandir)'/man1/darshan.1 \
	    '$(DESTDIR)$(mandir)'/man1/darshan-*.1

include darshan-util/support/local.mk
include darshan-util/reader/local.mk
include darshan-util/events/local.mk
include darshan-util/transform/local.mk
include darshan-util/collect/local.mk
include darshan-util/supervisor/local.mk
include darshan-util/analysis/local.mk
include darshan-util/output/local.mk
include darshan-util/replay/local.mk
include darshan-util/cc/local.mk
include darshan-util/cli/local.mk
include darshan-util/archive/local.mk
