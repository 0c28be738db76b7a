# The directories behind the path for LD_PRELOAD. That path contains $LIB, which glibc's dynamic loader replaces with
# the distribution's library directory for the program's word size. musl's loader takes it literally, and silently
# skips the missing file. A 32-bit program gets an empty library, because glibc prints an error for a 64-bit one.
preloaddir = $(libdir)/$(preload_subdirectory)

# `lib` is for 32-bit programs where 64-bit ones use lib64 (RHEL, SUSE), and for 64-bit ones elsewhere (Arch, Nix).
ambiguous_lib_bits = $(if $(filter lib64,$(loader_lib)),32,64)
lib_values_64 = $(sort lib64 lib/$(host_cpu)-linux-gnu $(loader_lib) $(if $(filter 64,$(ambiguous_lib_bits)),lib))
lib_values_32 = lib32 lib/i386-linux-gnu $(if $(filter 32,$(ambiguous_lib_bits)),lib)

CLEANFILES += libdarshan-32.so libdarshan-filter.so
install_hooks += install-preload-directories
uninstall_hooks += uninstall-preload-directories

all-local: libdarshan-32.so libdarshan-filter.so

# It needs no 32-bit libc. A compiler without -m32 leaves the file empty, and it is then not installed.
libdarshan-32.so:
	$(AM_V_GEN)$(CC) -m32 -shared -nostdlib -Wl,-z,noexecstack -x c /dev/null -o $@ 2>/dev/null || : >$@

# A shell that evaluates LD_PRELOAD again, as under ssh, replaces $LIB with nothing. That path names an empty
# auxiliary filter, for which glibc loads the runtime and musl does not.
libdarshan-filter.so:
	$(AM_V_GEN)$(CC) $(CFLAGS) -shared -nostdlib -Wl,--auxiliary,'$$ORIGIN/../../libdarshan.so.0' -x c /dev/null -o $@

install-preload-directories: libdarshan-32.so libdarshan-filter.so
	@for lib in $(lib_values_64); do \
	    $(MKDIR_P) '$(DESTDIR)$(preloaddir)'/$$lib && \
	    ln -sf $$(echo $(preload_subdirectory)/$$lib | $(SED) 's|[^/]*|..|g')/libdarshan.so.0 \
	        '$(DESTDIR)$(preloaddir)'/$$lib/libdarshan.so || exit; \
	done
	@$(INSTALL_DATA) libdarshan-filter.so '$(DESTDIR)$(preloaddir)/libdarshan.so'
	@test ! -s libdarshan-32.so || for lib in $(lib_values_32); do \
	    $(MKDIR_P) '$(DESTDIR)$(preloaddir)'/$$lib && \
	    $(INSTALL_DATA) libdarshan-32.so '$(DESTDIR)$(preloaddir)'/$$lib/libdarshan.so || exit; \
	done

uninstall-preload-directories:
	rm -rf '$(DESTDIR)$(preloaddir)'
