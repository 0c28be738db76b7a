libdarshan_tools_la_SOURCES += \
	darshan-util/output/export-selection.c darshan-util/output/export-selection.h \
	darshan-util/output/record-location.c darshan-util/output/record-location.h

include darshan-util/output/table/local.mk
include darshan-util/output/listing/local.mk
include darshan-util/output/perfetto/local.mk
include darshan-util/output/report/local.mk
