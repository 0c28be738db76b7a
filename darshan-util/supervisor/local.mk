libdarshan_tools_la_SOURCES += \
	darshan-util/supervisor/child.c darshan-util/supervisor/child.h \
	darshan-util/supervisor/child-environment.c darshan-util/supervisor/child-environment.h \
	darshan-util/supervisor/descriptors.c darshan-util/supervisor/descriptors.h \
	darshan-util/supervisor/helper.c darshan-util/supervisor/helper.h \
	darshan-util/supervisor/log-plan.c darshan-util/supervisor/log-plan.h \
	darshan-util/supervisor/processes.c darshan-util/supervisor/processes.h \
	darshan-util/supervisor/signal-relay.c darshan-util/supervisor/signal-relay.h \
	darshan-util/supervisor/signal-probe.c darshan-util/supervisor/signal-probe.h \
	darshan-util/supervisor/supervisor.c darshan-util/supervisor/supervisor.h
