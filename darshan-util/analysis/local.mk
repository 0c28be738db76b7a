libdarshan_tools_la_SOURCES += \
	darshan-util/analysis/analyze.c darshan-util/analysis/analyze.h \
	darshan-util/analysis/model/analysis.h \
	darshan-util/analysis/model/attribution.c darshan-util/analysis/model/attribution.h \
	darshan-util/analysis/model/context.c darshan-util/analysis/model/context.h \
	darshan-util/analysis/model/coverage.c darshan-util/analysis/model/coverage.h \
	darshan-util/analysis/model/file-layer-stats.c darshan-util/analysis/model/file-layer-stats.h \
	darshan-util/analysis/model/file-map.c darshan-util/analysis/model/file-map.h \
	darshan-util/analysis/model/file-totals.c darshan-util/analysis/model/file-totals.h \
	darshan-util/analysis/model/io-time.c darshan-util/analysis/model/io-time.h \
	darshan-util/analysis/model/layer-classes.h \
	darshan-util/analysis/model/layer-records.c darshan-util/analysis/model/layer-records.h \
	darshan-util/analysis/model/layer-totals.c darshan-util/analysis/model/layer-totals.h \
	darshan-util/analysis/model/meta-operations.c darshan-util/analysis/model/meta-operations.h \
	darshan-util/analysis/model/normalize.c darshan-util/analysis/model/normalize.h \
	darshan-util/analysis/model/path-groups.c darshan-util/analysis/model/path-groups.h \
	darshan-util/analysis/model/process-records.c darshan-util/analysis/model/process-records.h \
	darshan-util/analysis/model/signal-names.c darshan-util/analysis/model/signal-names.h \
	darshan-util/analysis/model/sort-lists.c darshan-util/analysis/model/sort-lists.h \
	darshan-util/analysis/model/striping.c darshan-util/analysis/model/striping.h \
	darshan-util/analysis/model/timeline.c darshan-util/analysis/model/timeline.h \
	darshan-util/analysis/model/wall-time.c darshan-util/analysis/model/wall-time.h \
	darshan-util/analysis/rules/cost-model.h \
	darshan-util/analysis/rules/findings.c darshan-util/analysis/rules/findings.h \
	darshan-util/analysis/rules/metadata-rules.c darshan-util/analysis/rules/metadata-rules.h \
	darshan-util/analysis/rules/parallel-rules.c darshan-util/analysis/rules/parallel-rules.h \
	darshan-util/analysis/rules/rule.c darshan-util/analysis/rules/rule.h \
	darshan-util/analysis/rules/transfer-rules.c darshan-util/analysis/rules/transfer-rules.h \
	darshan-util/analysis/trace-plot/phases.c darshan-util/analysis/trace-plot/phases.h \
	darshan-util/analysis/trace-plot/plot-builder.c darshan-util/analysis/trace-plot/plot-builder.h \
	darshan-util/analysis/trace-plot/trace-plot.h
libdarshan_reader_la_SOURCES += darshan-util/analysis/totals.c darshan-util/analysis/totals.h
