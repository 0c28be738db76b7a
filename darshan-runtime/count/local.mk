runtime_sources += \
	darshan-runtime/count/arrays.c darshan-runtime/count/arrays.h \
	darshan-runtime/count/count.c darshan-runtime/count/count.h \
	darshan-runtime/count/layer-calls.c darshan-runtime/count/layer-calls.h \
	darshan-runtime/count/trace-events.c darshan-runtime/count/trace-events.h
