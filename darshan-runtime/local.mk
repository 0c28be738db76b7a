# libdarshan. The same sources build the shared library and, with DRT_STATIC, the static library for `ld --wrap`.
runtime_sources =
shared_runtime_sources =

include darshan-runtime/interpose/local.mk
include darshan-runtime/libc/local.mk
include darshan-runtime/process/local.mk
include darshan-runtime/store/local.mk
include darshan-runtime/count/local.mk
include darshan-runtime/modules/posix/local.mk
include darshan-runtime/modules/stdio/local.mk
include darshan-runtime/modules/mpiio/local.mk
include darshan-runtime/modules/hdf5/local.mk
include darshan-runtime/modules/pnetcdf/local.mk
include darshan-runtime/modules/lustre/local.mk
include darshan-runtime/lifecycle/local.mk
include darshan-runtime/mpi/local.mk

# _FORTIFY_SOURCE would replace the runtime's own libc calls with checked variants that are wrapped.
# Vectorizing the counter updates makes the hot path slower.
runtime_cflags = $(AM_CFLAGS) -fvisibility=hidden -U_FORTIFY_SOURCE -fno-tree-vectorize -falign-functions=64 -fno-plt

lib_LIBRARIES += libdarshan.a
libdarshan_a_SOURCES = $(runtime_sources) $(log_sources) darshan-runtime/libc/unwrapped-call.c
libdarshan_a_CFLAGS = $(runtime_cflags) -fPIE -DDRT_STATIC

if BUILD_PRELOAD
lib_LTLIBRARIES += libdarshan.la
libdarshan_la_SOURCES = $(runtime_sources) $(shared_runtime_sources)
libdarshan_la_CFLAGS = $(runtime_cflags) $(LTO) -shared
# libdarshan-log.la would add a dependency on the shared zlib, so only its objects are linked.
libdarshan_la_LIBADD = $(libdarshan_log_la_OBJECTS) $(STATIC_ZLIB) $(NO_RELR_LDFLAGS)
libdarshan_la_DEPENDENCIES = $(libdarshan_log_la_OBJECTS) libc-stub.so libdarshan.map
# A symbol that the stub lacks fails the link. Clang leaves a sanitizer's symbols undefined in a shared library.
no_undefined_flag = $(if $(findstring -fsanitize,$(CFLAGS)),,-Wl$(comma)-z$(comma)defs)
# `-z now` prevents lazy symbol binding inside a wrapper, which may be running in a signal handler.
# libc-stub.so has libc's soname, which makes the linker ignore the real libc.so.6.
libdarshan_la_LDFLAGS = -shared -Wl,-z,now -Wl,-z,nodelete -Wl,-Bsymbolic -Wl,--as-needed -Wl,--exclude-libs,ALL \
	-Wl,libc-stub.so $(no_undefined_flag) -Wl,--version-script=libdarshan.map
endif

EXTRA_DIST += darshan-runtime/interpose/exports.map
CLEANFILES += libdarshan.map
libdarshan.map: darshan-runtime/interpose/exports.map
	$(AM_V_GEN)$(CC) $(CFLAGS) -E -P -x c $(srcdir)/darshan-runtime/interpose/exports.map -o $@

include darshan-runtime/share/local.mk
if BUILD_PRELOAD
include darshan-runtime/share/preload.mk
endif
