AM_CPPFLAGS += $(SQLITE_CFLAGS) $(MICROHTTPD_CFLAGS)

# `darshan archive init` does not need SQLite. For the other archive commands, darshan executes darshan-archive.
libdarshan_tools_la_SOURCES += darshan-util/archive/log-tree.c darshan-util/archive/log-tree.h
archive_command_sources = darshan-util/cli/archive.c darshan-util/cli/archive.h
darshan_SOURCES += $(archive_command_sources) darshan-util/cli/archive-exec.c darshan-util/cli/archive-init.c
upstream_namedir = $(bindir)
dist_upstream_name_SCRIPTS = darshan-util/archive/darshan-mk-log-dirs.pl

if BUILD_ARCHIVE
noinst_LTLIBRARIES += libdarshan-archive.la
libdarshan_archive_la_SOURCES = \
	darshan-util/archive/db/database.c darshan-util/archive/db/database.h \
	darshan-util/archive/db/migrations.c darshan-util/archive/db/migrations.h \
	darshan-util/archive/db/sql.c darshan-util/archive/db/sql.h \
	darshan-util/archive/index/columns.c darshan-util/archive/index/columns.h \
	darshan-util/archive/index/indexer.c darshan-util/archive/index/indexer.h \
	darshan-util/archive/index/job-rows.c darshan-util/archive/index/job-rows.h \
	darshan-util/archive/index/log-file.c darshan-util/archive/index/log-file.h \
	darshan-util/archive/index/row-buffer.c darshan-util/archive/index/row-buffer.h \
	darshan-util/archive/index/store.c darshan-util/archive/index/store.h \
	darshan-util/archive/index/tree-walker.c darshan-util/archive/index/tree-walker.h \
	darshan-util/archive/index/user-names.c darshan-util/archive/index/user-names.h \
	darshan-util/archive/query/aggregate.c darshan-util/archive/query/aggregate.h \
	darshan-util/archive/query/ranking-request.c darshan-util/archive/query/ranking-request.h \
	darshan-util/archive/query/rankings.c darshan-util/archive/query/rankings.h \
	darshan-util/archive/query/result-table.c darshan-util/archive/query/result-table.h \
	darshan-util/archive/query/slow-runs.c darshan-util/archive/query/slow-runs.h
libdarshan_archive_la_CFLAGS = $(libdarshan_tools_la_CFLAGS)
libdarshan_archive_la_LIBADD = $(SQLITE_LIBS)
if BUILD_SERVER
libdarshan_archive_la_SOURCES += darshan-util/archive/server/server.c darshan-util/archive/server/server.h
libdarshan_archive_la_LIBADD += $(MICROHTTPD_LIBS)
endif

archivedir = $(libexecdir)
archive_PROGRAMS = darshan-archive
darshan_archive_SOURCES = $(cli_framework_sources) $(archive_command_sources) darshan-util/cli/archive-main.c
darshan_archive_LDADD = libdarshan-archive.la libdarshan-tools.la
endif

# The schema, the style sheet and the scripts are converted to C array initializers.
archive_arrays = archive-schema.inc archive-style.inc archive-scripts.inc
EXTRA_DIST += darshan-util/archive/db/schema.sql darshan-util/archive/server/site.css darshan-util/archive/server/site.js
BUILT_SOURCES += $(archive_arrays)
CLEANFILES += $(archive_arrays)

archive-schema.inc: darshan-util/archive/db/schema.sql
archive-style.inc: $(page_style) darshan-util/archive/server/site.css
archive-scripts.inc: $(addprefix darshan-util/output/report/,units.js widgets.js charts.js) darshan-util/archive/server/site.js
$(archive_arrays):
	$(AM_V_GEN)od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@
