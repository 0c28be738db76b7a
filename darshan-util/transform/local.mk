libdarshan_reader_la_SOURCES += \
	darshan-util/transform/load-log.c darshan-util/transform/load-log.h
libdarshan_tools_la_SOURCES += \
	darshan-util/transform/anonymize.c darshan-util/transform/anonymize.h \
	darshan-util/transform/compressor.c darshan-util/transform/compressor.h \
	darshan-util/transform/convert-log.c darshan-util/transform/convert-log.h \
	darshan-util/transform/convert-trace.c darshan-util/transform/convert-trace.h \
	darshan-util/transform/merge-logs.c darshan-util/transform/merge-logs.h \
	darshan-util/transform/rewrite.c darshan-util/transform/rewrite.h \
	darshan-util/transform/siphash.h \
	darshan-util/transform/unknown-data.c darshan-util/transform/unknown-data.h
