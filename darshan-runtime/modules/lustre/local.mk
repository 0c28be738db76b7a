runtime_sources += \
	darshan-runtime/modules/lustre/lov-decoder.c darshan-runtime/modules/lustre/lov-decoder.h \
	darshan-runtime/modules/lustre/lustre.c darshan-runtime/modules/lustre/lustre.h
