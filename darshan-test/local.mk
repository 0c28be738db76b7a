# `make check` tests the build, and `make installcheck` the installation in $(prefix). Variables:
#   PYTEST         the pytest command
#   PYTEST_FLAGS   more arguments for it, such as "-n 8" or "-k trace"
#   TEST_AREAS     the directories of test_areas to run; all by default
PYTEST ?= pytest
test_areas = archive bench differential fuzz install mpi report runtime tools unit
EXTRA_DIST += darshan-test/conftest.py $(addprefix darshan-test/,$(test_areas) programs stored support)

# `make check` tests a private installation in the build directory. Every directory variable is overridden,
# because configure may have set any of them to a path outside the prefix.
check_prefix = $(abs_builddir)/check-prefix
check_directories = prefix= exec_prefix= bindir=/bin libdir=/lib libexecdir=/libexec includedir=/include \
	datarootdir=/share datadir=/share mandir=/share/man docdir=/share/doc/$(PACKAGE) pkgconfigdir=/lib/pkgconfig

# run_pytest PREFIX. The source tree may be read-only, so Python must not write bytecode.
run_pytest = cd '$(abs_srcdir)' && TEST_PREFIX='$(1)' TEST_BUILD_DIR='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1 \
	$(PYTEST) -q $(PYTEST_FLAGS) $(addprefix darshan-test/,$(TEST_AREAS))

check-local: check-prerequisites install-check-prefix
	$(call run_pytest,$(check_prefix))

installcheck-local: check-prerequisites
	$(call run_pytest,$(prefix))

# `all` comes first, so that nothing is compiled with the overridden directories.
install-check-prefix: all check-prerequisites
	rm -rf '$(check_prefix)'
	$(MAKE) $(AM_MAKEFLAGS) LIBTOOLFLAGS=--silent DESTDIR= $(subst =,='$(check_prefix)',$(check_directories)) \
	    install >check-install.log 2>&1 || { cat check-install.log; exit 1; }
	$(SED) -i -e 's|^libdir=.*|libdir=$(check_prefix)/lib|' -e 's|^includedir=.*|includedir=$(check_prefix)/include|' \
	    '$(check_prefix)/lib/pkgconfig/darshan-util.pc'

check-prerequisites:
if !BUILD_RUNTIME
	@echo 'error: the tests need the runtime; configure without --disable-darshan-runtime' >&2; exit 1
endif
if !BUILD_UTIL
	@echo 'error: the tests need the tools; configure without --disable-darshan-util' >&2; exit 1
endif
	@$(PYTEST) --version >/dev/null 2>&1 || { \
	    echo 'error: the tests need pytest, but "$(PYTEST) --version" failed.'; \
	    echo 'Run "pip install -r $(srcdir)/maint/python-packages.txt", or set PYTEST=COMMAND.'; \
	    exit 1; } >&2

CLEANFILES += check-install.log
clean-local:
	rm -rf '$(check_prefix)'

.PHONY: check-prerequisites install-check-prefix
