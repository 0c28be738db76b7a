libdarshan_tools_la_SOURCES += \
	darshan-util/output/report/comparison.c darshan-util/output/report/comparison.h \
	darshan-util/output/report/html.c darshan-util/output/report/html.h \
	darshan-util/output/report/json-document.c darshan-util/output/report/json-document.h \
	darshan-util/output/report/json-layers.c darshan-util/output/report/json-layers.h \
	darshan-util/output/report/json-lists.c darshan-util/output/report/json-lists.h \
	darshan-util/output/report/json-trace.c darshan-util/output/report/json-trace.h \
	darshan-util/output/report/json-values.c darshan-util/output/report/json-values.h \
	darshan-util/output/report/report.h \
	darshan-util/output/report/terminal-writer.c darshan-util/output/report/terminal-writer.h \
	darshan-util/output/report/terminal.c darshan-util/output/report/terminal.h
libdarshan_tools_la_LIBADD += $(JANSSON_LIBS)
AM_CPPFLAGS += $(JANSSON_CFLAGS)

# The style sheet and the scripts of the HTML report are converted to C array initializers, which html.c includes.
page_style = darshan-util/output/report/page.css
page_scripts = darshan-util/output/report/units.js \
	darshan-util/output/report/widgets.js \
	darshan-util/output/report/charts.js \
	darshan-util/output/report/trace-plot.js \
	darshan-util/output/report/page.js
page_arrays = page-style.inc page-scripts.inc
EXTRA_DIST += $(page_style) $(page_scripts)
BUILT_SOURCES += $(page_arrays)
CLEANFILES += $(page_arrays)

page-style.inc: $(page_style)
page-scripts.inc: $(page_scripts)
$(page_arrays):
	$(AM_V_GEN)od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@
