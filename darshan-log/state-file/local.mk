log_sources += \
	darshan-log/state-file/capacity.c darshan-log/state-file/capacity.h \
	darshan-log/state-file/compact.c darshan-log/state-file/compact.h \
	darshan-log/state-file/copy.c darshan-log/state-file/copy.h \
	darshan-log/state-file/directory.c darshan-log/state-file/directory.h \
	darshan-log/state-file/disk-layout.h \
	darshan-log/state-file/initialize.c darshan-log/state-file/initialize.h \
	darshan-log/state-file/lock.c darshan-log/state-file/lock.h \
	darshan-log/state-file/loss-marker.c darshan-log/state-file/loss-marker.h \
	darshan-log/state-file/parts.c darshan-log/state-file/parts.h \
	darshan-log/state-file/read.c darshan-log/state-file/read.h \
	darshan-log/state-file/row-times.c darshan-log/state-file/row-times.h \
	darshan-log/state-file/space.c darshan-log/state-file/space.h \
	darshan-log/state-file/summary.c darshan-log/state-file/summary.h
