runtime_sources += \
	darshan-runtime/process/clock.c darshan-runtime/process/clock.h \
	darshan-runtime/process/foreign-tls.h \
	darshan-runtime/process/float-environment.h \
	darshan-runtime/process/hardware.c darshan-runtime/process/hardware.h \
	darshan-runtime/process/job-identity.c darshan-runtime/process/job-identity.h \
	darshan-runtime/process/job-log.c darshan-runtime/process/job-log.h \
	darshan-runtime/process/large-stack.c darshan-runtime/process/large-stack.h \
	darshan-runtime/process/module.c darshan-runtime/process/module.h \
	darshan-runtime/process/process.c darshan-runtime/process/process.h \
	darshan-runtime/process/sandbox.c darshan-runtime/process/sandbox.h \
	darshan-runtime/process/seccomp-filter.c darshan-runtime/process/seccomp-filter.h \
	darshan-runtime/process/startup.c darshan-runtime/process/startup.h \
	darshan-runtime/process/system-calls.c darshan-runtime/process/system-calls.h \
	darshan-runtime/process/thread.c darshan-runtime/process/thread.h \
	darshan-runtime/process/warning.c darshan-runtime/process/warning.h
