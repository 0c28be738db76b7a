log_sources += \
	darshan-log/format/counter-indices.h \
	darshan-log/format/heatmap.c darshan-log/format/heatmap.h \
	darshan-log/format/job.c darshan-log/format/job.h \
	darshan-log/format/layers.c darshan-log/format/layers.h \
	darshan-log/format/merge.c darshan-log/format/merge.h \
	darshan-log/format/metadata-keys.c darshan-log/format/metadata-keys.h \
	darshan-log/format/module-table.c darshan-log/format/module-table.h \
	darshan-log/format/rank-stats.c darshan-log/format/rank-stats.h \
	darshan-log/format/top-values.c darshan-log/format/top-values.h \
	darshan-log/format/trace-regions.h
