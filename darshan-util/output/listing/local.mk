libdarshan_tools_la_SOURCES += \
	darshan-util/output/listing/counter-line.c darshan-util/output/listing/counter-line.h \
	darshan-util/output/listing/counter-listing.c darshan-util/output/listing/counter-listing.h \
	darshan-util/output/listing/dxt-listing.c darshan-util/output/listing/dxt-listing.h \
	darshan-util/output/listing/interface-usage.c darshan-util/output/listing/interface-usage.h \
	darshan-util/output/listing/layer-costs.c darshan-util/output/listing/layer-costs.h \
	darshan-util/output/listing/log-diff.c darshan-util/output/listing/log-diff.h \
	darshan-util/output/listing/preamble.c darshan-util/output/listing/preamble.h \
	darshan-util/output/listing/record-diff.c darshan-util/output/listing/record-diff.h
