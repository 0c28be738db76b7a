libdarshan_tools_la_SOURCES += \
	darshan-util/collect/assign-ranks.c darshan-util/collect/assign-ranks.h \
	darshan-util/collect/collect.c darshan-util/collect/collect.h \
	darshan-util/collect/compose.c darshan-util/collect/compose.h \
	darshan-util/collect/group.c darshan-util/collect/group.h \
	darshan-util/collect/log-identity.c darshan-util/collect/log-identity.h \
	darshan-util/collect/mapping.c darshan-util/collect/mapping.h \
	darshan-util/collect/publish.c darshan-util/collect/publish.h \
	darshan-util/collect/queue.c darshan-util/collect/queue.h \
	darshan-util/collect/recovery.c darshan-util/collect/recovery.h \
	darshan-util/collect/scan.c darshan-util/collect/scan.h
