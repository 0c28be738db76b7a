# Files with which a site links or preloads the profiler: linker flags, module files and compiler wrappers.
share = darshan-runtime/share
linkdir = $(libdir)/darshan
# A linked program searches this directory for all its libraries, so it contains only libdarshan.so.0.
runpathdir = $(linkdir)/runpath
ldoptsdir = $(datadir)/ld-opts

# -ldarshan-stub and its options are one -Wl argument, so that libtool and CMake cannot reorder them.
dynamic_flags = -L$(linkdir) -Wl,-rpath,$(runpathdir) -Wl,--push-state,--no-as-needed,-ldarshan-stub,--pop-state
# libdarshan.a and the libraries that it wraps reference each other, so those libraries must be in the linker group
# that pre_flags starts and post_flags ends. `darshan cc` replaces the response file, which must be the first flag.
pre_flags = -Wl,@$(ldoptsdir)/darshan-ld-opts -Wl,--start-group
static_libraries = -Wl,$(linkdir)/namesake-guard.o -Wl,$(libdir)/libdarshan.a -lpthread -lrt
post_flags = $(static_libraries) -Wl,--end-group

# Programs link against an empty library that has libdarshan's soname. With the real one, a configure probe would
# find functions that libc lacks, and references would lose their glibc symbol versions. The empty archive makes
# the same flags valid in a static link. Neither may be in libdir, where ldconfig would use the stub for the soname.
link_DATA = libdarshan-stub.a namesake-guard.o
if BUILD_PRELOAD
link_DATA += libdarshan-stub.so
endif
libdarshan-stub.so:
	$(AM_V_GEN)$(CC) $(CFLAGS) -shared -nostdlib -Wl,-soname,libdarshan.so.0 -x c /dev/null -o $@
libdarshan-stub.a:
	$(AM_V_GEN)echo '!<arch>' >$@

libdarshan_a_AR = CC='$(CC)' ZLIB='$(filter -L%,$(LDFLAGS)) $(STATIC_ZLIB)' \
	AR='$(AR)' NM='$(NM)' OBJCOPY='$(OBJCOPY)' $(srcdir)/$(share)/make-archive
EXTRA_libdarshan_a_DEPENDENCIES = $(share)/make-archive

ldopts_DATA = darshan-ld-opts
darshan-ld-opts: libdarshan.a $(share)/list-ld-opts
	$(AM_V_GEN)NM='$(NM)' $(srcdir)/$(share)/list-ld-opts libdarshan.a '$(LIBC_SO)' >$@.new
	@mv $@.new $@

site_templates = \
	$(share)/build-settings.in $(share)/craype.tcl.in $(share)/darshan-mmap-epilog.sh.in \
	$(share)/darshan-runtime.pc.in $(share)/link.tcl.in $(share)/open-mpi.sh.in $(share)/preload.tcl.in \
	$(share)/preload.sh.in $(share)/compiler-wrapper.in
EXTRA_DIST += $(site_templates) $(share)/list-ld-opts $(share)/make-archive $(share)/spack_repo
CLEANFILES += darshan-ld-opts libdarshan-stub.a libdarshan-stub.so

# The templates are expanded at install time, so that `make install prefix=...` applies to their contents too.
template_variables = prefix bindir libdir libexecdir datadir pkgconfigdir VERSION dynamic_flags pre_flags post_flags \
	static_libraries preload_suffix CC CFLAGS CPPFLAGS LDFLAGS LIBS zlib_path hdf5_path pnetcdf_path enabled_options \
	$(addprefix DEFAULT_,LOG_PATH LOG_PATH_BY_ENV JOBID_ENV USERNAME_ENV MEM_ALIGN MOD_MEM NAME_MEM LOG_HINTS)
escape_for_sed = $(subst ','\'',$(subst &,\&,$(subst |,\|,$(subst \,\\,$(strip $(1))))))
# install_template TEMPLATE,FILE,MODE
install_template = $(MKDIR_P) '$(dir $(DESTDIR)$(2))' && \
	$(SED) $(foreach name,$(template_variables),-e 's|@$(name)@|$(call escape_for_sed,$($(name)))|g') \
	$(srcdir)/$(share)/$(1).in >'$(DESTDIR)$(2)' && chmod $(3) '$(DESTDIR)$(2)'

profiledir = $(datadir)/mpi-profile
wrapperdir = $(libexecdir)/darshan
# The mpiexec wrapper changes nothing. It exists because CMake's FindMPI looks for mpicc in the directory of mpiexec.
compiler_wrappers = mpicc mpicxx mpic++ mpif77 mpif90 mpifort mpiexec
site_files = \
	$(datadir)/darshan/build-settings $(pkgconfigdir)/darshan-runtime.pc $(datadir)/darshan-mmap-epilog.sh \
	$(datadir)/modulefiles/darshan/$(VERSION) $(datadir)/modulefiles/darshan-link/$(VERSION) \
	$(datadir)/craype-2.x/modulefiles/darshan/$(VERSION) $(profiledir)/darshan-open-mpi.sh \
	$(foreach language,cc cxx f,$(profiledir)/darshan-$(language).conf $(profiledir)/darshan-$(language)-static.conf) \
	$(addprefix $(wrapperdir)/,$(compiler_wrappers)) $(libexecdir)/darshan-preload $(runpathdir)/libdarshan.so.0

# MPICH's compiler wrappers source a profile after they have set CC, CXX or FC.
if BUILD_UTIL
static_profile = $(foreach name,CC CXX FC,$(name)="$(bindir)/darshan cc --static -- $$$(name)";)
else
static_profile = export PROFILE_PRELIB="$(pre_flags)" PROFILE_POSTLIB="$(post_flags)"
endif

install_hooks += install-site-files
uninstall_hooks += uninstall-site-files

install-site-files:
	@$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	@$(call install_template,build-settings,$(datadir)/darshan/build-settings,644)
	@$(call install_template,darshan-runtime.pc,$(pkgconfigdir)/darshan-runtime.pc,644)
	@$(call install_template,craype.tcl,$(datadir)/craype-2.x/modulefiles/darshan/$(VERSION),644)
if BUILD_UTIL
	@$(call install_template,darshan-mmap-epilog.sh,$(datadir)/darshan-mmap-epilog.sh,755)
	@$(call install_template,link.tcl,$(datadir)/modulefiles/darshan-link/$(VERSION),644)
	@$(call install_template,open-mpi.sh,$(profiledir)/darshan-open-mpi.sh,644)
	@$(foreach name,$(compiler_wrappers),$(call install_template,compiler-wrapper,$(wrapperdir)/$(name),755) &&) :
endif
if BUILD_PRELOAD
	@$(MKDIR_P) '$(DESTDIR)$(runpathdir)' && ln -sf ../../libdarshan.so.0 '$(DESTDIR)$(runpathdir)/libdarshan.so.0'
	@$(call install_template,preload.sh,$(libexecdir)/darshan-preload,755)
	@$(call install_template,preload.tcl,$(datadir)/modulefiles/darshan/$(VERSION),644)
endif
	@$(MKDIR_P) '$(DESTDIR)$(profiledir)' && umask 022 && cd '$(DESTDIR)$(profiledir)' && for language in cc cxx f; do \
	    echo 'export PROFILE_PRELIB="$(dynamic_flags)"' >darshan-$$language.conf && \
	    echo '$(static_profile)' >darshan-$$language-static.conf || exit; \
	done

uninstall-site-files:
	rm -f $(addprefix $(DESTDIR),$(site_files))
