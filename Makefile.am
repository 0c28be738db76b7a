# One non-recursive build. Each directory lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I maint/autotools
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -include config.h -DLIBDIR='"$(libdir)"' -DDATADIR='"$(datadir)"' \
	-DLIBEXECDIR='"$(libexecdir)"' -DSYSCONFDIR='"$(sysconfdir)"' -DPRELOAD_SUFFIX='"$(preload_suffix)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wno-missing-field-initializers $(WERROR)
# The path for LD_PRELOAD, relative to libdir. darshan-runtime/share/preload.mk explains it.
preload_subdirectory = darshan/preload
preload_suffix = $(preload_subdirectory)/$$LIB/libdarshan.so
comma = ,

bin_PROGRAMS =
check_PROGRAMS =
lib_LIBRARIES =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkgconfig_DATA =
dist_man_MANS =
BUILT_SOURCES = config.h
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md COPYRIGHT README.md SECURITY.md docs maint pyproject.toml .ci .github .clang-format .clang-tidy
# A local.mk appends the targets that must run after `make install` and `make uninstall`.
install_hooks =
uninstall_hooks =

include darshan-log/local.mk
if BUILD_RUNTIME
include darshan-runtime/local.mk
endif
if BUILD_UTIL
include darshan-util/local.mk
endif
include darshan-test/local.mk

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

install-data-hook: $(install_hooks)
uninstall-hook: $(uninstall_hooks)
