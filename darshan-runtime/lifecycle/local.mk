runtime_sources += \
	darshan-runtime/lifecycle/exec-fork.c \
	darshan-runtime/lifecycle/init.c darshan-runtime/lifecycle/init.h \
	darshan-runtime/lifecycle/remote-launch.c darshan-runtime/lifecycle/remote-launch.h \
	darshan-runtime/lifecycle/sandbox-calls.c \
	darshan-runtime/lifecycle/shutdown.c darshan-runtime/lifecycle/shutdown.h
shared_runtime_sources += darshan-runtime/lifecycle/object-load.c
