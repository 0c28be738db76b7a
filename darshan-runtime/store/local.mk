runtime_sources += \
	darshan-runtime/store/descriptors.c darshan-runtime/store/descriptors.h \
	darshan-runtime/store/evict.c darshan-runtime/store/evict.h \
	darshan-runtime/store/filter.c darshan-runtime/store/filter.h \
	darshan-runtime/store/handle-map.c darshan-runtime/store/handle-map.h \
	darshan-runtime/store/path-names.c darshan-runtime/store/path-names.h \
	darshan-runtime/store/record-table.c darshan-runtime/store/record-table.h \
	darshan-runtime/store/state-file.c darshan-runtime/store/state-file.h \
	darshan-runtime/store/trace-buffer.c darshan-runtime/store/trace-buffer.h \
	darshan-runtime/store/unlink-backup.c darshan-runtime/store/unlink-backup.h
