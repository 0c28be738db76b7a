libdarshan_reader_la_SOURCES += \
	darshan-util/reader/codec.c darshan-util/reader/codec.h \
	darshan-util/reader/fields.c darshan-util/reader/fields.h \
	darshan-util/reader/job-region.c darshan-util/reader/job-region.h \
	darshan-util/reader/layouts.c darshan-util/reader/layouts.h \
	darshan-util/reader/log-header.c darshan-util/reader/log-header.h \
	darshan-util/reader/log-trailer.c darshan-util/reader/log-trailer.h \
	darshan-util/reader/name-table.c darshan-util/reader/name-table.h \
	darshan-util/reader/open.c darshan-util/reader/open.h \
	darshan-util/reader/read-errors.c darshan-util/reader/read-errors.h \
	darshan-util/reader/readahead.c darshan-util/reader/readahead.h \
	darshan-util/reader/reader-state.h \
	darshan-util/reader/record-iterator.c darshan-util/reader/record-iterator.h \
	darshan-util/reader/region-stream.c darshan-util/reader/region-stream.h \
	darshan-util/reader/region-access.c darshan-util/reader/region-access.h \
	darshan-util/reader/source.c darshan-util/reader/source.h \
	darshan-util/reader/speculative-chunk.c darshan-util/reader/speculative-chunk.h \
	darshan-util/reader/upgrade.c darshan-util/reader/upgrade.h
