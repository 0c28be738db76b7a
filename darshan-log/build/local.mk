log_sources += \
	darshan-log/build/builder.c darshan-log/build/builder.h \
	darshan-log/build/from-state-file.c darshan-log/build/from-state-file.h \
	darshan-log/build/job-from-state-file.c darshan-log/build/job-from-state-file.h \
	darshan-log/build/regions.c darshan-log/build/regions.h \
	darshan-log/build/trace-encode.c darshan-log/build/trace-encode.h \
	darshan-log/build/trace-from-state-file.c darshan-log/build/trace-from-state-file.h \
	darshan-log/build/trace-set.c darshan-log/build/trace-set.h \
	darshan-log/build/writer.c darshan-log/build/writer.h
