log_sources += \
	darshan-log/trace/block.c darshan-log/trace/block.h \
	darshan-log/trace/dxt.c darshan-log/trace/dxt.h \
	darshan-log/trace/loops.c darshan-log/trace/loops.h \
	darshan-log/trace/ranks.c darshan-log/trace/ranks.h \
	darshan-log/trace/rows.c darshan-log/trace/rows.h \
	darshan-log/trace/section.h
