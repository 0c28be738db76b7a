libdarshan_tools_la_SOURCES += \
	darshan-util/output/table/aligned-text.c darshan-util/output/table/aligned-text.h \
	darshan-util/output/table/cell-encoding.c darshan-util/output/table/cell-encoding.h \
	darshan-util/output/table/csv.c darshan-util/output/table/csv.h \
	darshan-util/output/table/json-objects.c darshan-util/output/table/json-objects.h \
	darshan-util/output/table/log-rows.c darshan-util/output/table/log-rows.h \
	darshan-util/output/table/table-writer.c darshan-util/output/table/table-writer.h
