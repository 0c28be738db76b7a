runtime_sources += \
	darshan-runtime/libc/private-functions.c \
	darshan-runtime/libc/threads.c darshan-runtime/libc/threads.h \
	darshan-runtime/libc/version.c darshan-runtime/libc/version.h

EXTRA_DIST += darshan-runtime/libc/make-stub
CLEANFILES += libc-stub.so
libc-stub.so: darshan-runtime/libc/make-stub
	$(AM_V_GEN)CC='$(CC)' OBJDUMP='$(OBJDUMP)' $(srcdir)/darshan-runtime/libc/make-stub '$(LIBC_SO)' $@

EXTRA_DIST += darshan-runtime/libc/list-guarded-functions darshan-runtime/libc/namesake-guard.c
CLEANFILES += namesake-guard.o
# The resolvers run before the stack protector and the sanitizers are initialized, so CFLAGS do not apply.
namesake-guard.o: darshan-runtime/libc/namesake-guard.c darshan-runtime/libc/list-guarded-functions darshan-ld-opts
	$(AM_V_CC)$(CC) $(AM_CFLAGS) -O2 -fPIC -fno-stack-protector -c $(srcdir)/darshan-runtime/libc/namesake-guard.c -o $@ \
	    -DGUARDED_FUNCTIONS="$$(CC='$(CC)' NM='$(NM)' $(srcdir)/darshan-runtime/libc/list-guarded-functions libdarshan.a darshan-ld-opts)"
