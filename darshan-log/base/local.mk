log_sources += \
	darshan-log/base/atomic-file.c darshan-log/base/atomic-file.h \
	darshan-log/base/buffer.c darshan-log/base/buffer.h \
	darshan-log/base/debug-tools.c darshan-log/base/debug-tools.h \
	darshan-log/base/deflate.c darshan-log/base/deflate.h \
	darshan-log/base/file-io.c darshan-log/base/file-io.h \
	darshan-log/base/hash.c darshan-log/base/hash.h \
	darshan-log/base/hash-map.c darshan-log/base/hash-map.h \
	darshan-log/base/io-worker.c darshan-log/base/io-worker.h \
	darshan-log/base/local-time.c darshan-log/base/local-time.h \
	darshan-log/base/macros.h \
	darshan-log/base/mounts.c darshan-log/base/mounts.h \
	darshan-log/base/rank-range.h \
	darshan-log/base/raw-syscall.h \
	darshan-log/base/resource-usage.c darshan-log/base/resource-usage.h \
	darshan-log/base/sys.c darshan-log/base/sys.h \
	darshan-log/base/utf8.c darshan-log/base/utf8.h \
	darshan-log/base/wrapping-add.h
