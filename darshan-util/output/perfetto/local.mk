libdarshan_tools_la_SOURCES += \
	darshan-util/output/perfetto/event-source.c darshan-util/output/perfetto/event-source.h \
	darshan-util/output/perfetto/flows.c darshan-util/output/perfetto/flows.h \
	darshan-util/output/perfetto/perfetto.c darshan-util/output/perfetto/perfetto.h \
	darshan-util/output/perfetto/protobuf.h
