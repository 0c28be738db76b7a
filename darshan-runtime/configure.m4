dnl The runtime's options. They have upstream Darshan's names. None is required, and the build needs no MPI.

dnl DARSHAN_DEFAULT(OPTION, MACRO, DEFAULT, PLACEHOLDER, HELP): the build's default for a setting.
AC_DEFUN([DARSHAN_DEFAULT], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=$4], [$5])],
    [AS_CASE([$withval], [yes], [AC_MSG_ERROR([--with-$1 needs a value; expected --with-$1=$4])], [no], [$2=], [$2=$withval])], [$2=$3])
  AC_DEFINE_UNQUOTED([$2], ["$$2"], [$5])])

DARSHAN_DEFAULT([log-path], [DEFAULT_LOG_PATH], [], [DIR], [root of the year/month/day tree of logs])
DARSHAN_DEFAULT([log-path-by-env], [DEFAULT_LOG_PATH_BY_ENV], [], [NAMES], [environment variables that name a flat log directory])
DARSHAN_DEFAULT([jobid-env], [DEFAULT_JOBID_ENV], [], [NAME], [environment variable that holds the job id, or NONE; detected from the scheduler by default])
DARSHAN_DEFAULT([username-env], [DEFAULT_USERNAME_ENV], [], [NAME], [environment variable that holds the user name])
DARSHAN_DEFAULT([mem-align], [DEFAULT_MEM_ALIGN], [8], [N], [required buffer alignment in bytes, for POSIX_MEM_NOT_ALIGNED (8)])
DARSHAN_DEFAULT([mod-mem], [DEFAULT_MOD_MEM], [15], [MiB], [memory for records in each process (15)])
DARSHAN_DEFAULT([name-mem], [DEFAULT_NAME_MEM], [1], [MiB], [additional memory for file names (1)])
DARSHAN_DEFAULT([log-hints], [DEFAULT_LOG_HINTS], [], [LIST], [accepted and unused: logs are not written through MPI-IO])
for number in "$DEFAULT_MEM_ALIGN" "$DEFAULT_MOD_MEM" "$DEFAULT_NAME_MEM"; do
  AS_CASE([$number], [''|*[[!0-9.]]*], [AC_MSG_ERROR([--with-mem-align, -mod-mem and -name-mem take numbers, not '$number'])])
done

dnl DARSHAN_SWITCH(OPTION, DEFAULT, HELP): sets enable_OPTION to yes or no.
AC_DEFUN([DARSHAN_SWITCH], [
  AC_ARG_ENABLE([$1], [AS_HELP_STRING([--m4_if([$2], [yes], [disable], [enable])-$1], [$3])], [],
    [enable_[]m4_translit([$1], [-], [_])=$2])])

DARSHAN_SWITCH([cuserid], [no], [take the user name from cuserid()])
DARSHAN_SWITCH([group-readable-logs], [no], [give logs mode 0440, not 0400])
DARSHAN_SWITCH([mmap-logs], [yes], [keep the counters in memory only; a killed process then leaves no state file])
DARSHAN_SWITCH([ld-preload], [yes], [build only the static library])
DARSHAN_SWITCH([exit-wrapper], [yes], [do not interpose _exit])
DARSHAN_SWITCH([rdtscp], [no], [accepted and unused: the CPU's timestamp counter is used if the kernel uses it])
AS_IF([test "$enable_cuserid" = yes], [AC_DEFINE([USE_CUSERID], [1], [Take the user name from cuserid()])])
AS_IF([test "$enable_exit_wrapper" = yes], [AC_DEFINE([USE_EXIT_WRAPPER], [1], [Interpose _exit])])
AS_IF([test "$enable_group_readable_logs" = yes], [log_mode=0440], [log_mode=0400])
AS_IF([test "$enable_mmap_logs" = yes], [use_state_files=1], [use_state_files=0])
AC_DEFINE_UNQUOTED([LOG_MODE], [$log_mode], [Permissions of a log])
AC_DEFINE_UNQUOTED([USE_STATE_FILES], [$use_state_files], [Back the counters with a state file])
AM_CONDITIONAL([BUILD_PRELOAD], [test "$enable_ld_preload" = yes])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not wrap MPI calls])], [], [with_mpi=yes])
AC_ARG_WITH([gcc], [AS_HELP_STRING([--without-gcc], [accepted and unused])])
AM_CONDITIONAL([BUILD_MPI], [test "$with_mpi" != no])
AS_IF([test "$with_mpi" = no], [enable_mpiio_mod=no enable_pnetcdf_mod=no mpi_summary=no], [mpi_summary="Open MPI and MPICH interfaces, chosen at run time"])

dnl DARSHAN_MODULE(NAME, REGIONS): adds --disable-NAME-mod for a module that writes REGIONS.
built_modules=0 module_names=
AC_DEFUN([DARSHAN_MODULE], [
  DARSHAN_SWITCH([$1-mod], [yes], [never record the $1 module])
  AS_IF([test "$enable_$1_mod" = yes],
    [module_names="${module_names}$1 " built_modules="$built_modules[]m4_foreach_w([region], [$2], [ | 1 << DLOG_[]region])"])])

DARSHAN_MODULE([posix], [POSIX])
DARSHAN_MODULE([stdio], [STDIO])
DARSHAN_MODULE([mpiio], [MPIIO])
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--with-hdf5=DIR], [accepted and unused: HDF5 is found at run time])],
  [AS_IF([test "$withval" = no], [enable_hdf5_mod=no])])
AC_ARG_WITH([pnetcdf], [AS_HELP_STRING([--with-pnetcdf=DIR], [accepted and unused: PnetCDF is found at run time])],
  [AS_IF([test "$withval" = no], [enable_pnetcdf_mod=no])])
DARSHAN_MODULE([hdf5], [H5F H5D])
DARSHAN_MODULE([pnetcdf], [PNETCDF_FILE PNETCDF_VAR])
DARSHAN_MODULE([lustre], [LUSTRE])
AM_CONDITIONAL([BUILD_HDF5], [test "$enable_hdf5_mod" = yes])
AM_CONDITIONAL([BUILD_PNETCDF], [test "$enable_pnetcdf_mod" = yes])
DARSHAN_MODULE([heatmap], [HEATMAP])
DARSHAN_MODULE([dxt], [DXT_POSIX DXT_MPIIO])
AC_DEFINE_UNQUOTED([BUILT_MODULES], [$built_modules], [A bit for each region whose module is built])

dnl DARSHAN_ABSENT_MODULE(NAME): accepts the option of an upstream module that this runtime does not implement.
AC_DEFUN([DARSHAN_ABSENT_MODULE], [
  AC_ARG_ENABLE([$1-mod], [], [AS_IF([test "$enableval" != no], [AC_MSG_WARN([this runtime has no $1 module])])])])
m4_foreach_w([module], [null bgq daos mdhim ldms], [DARSHAN_ABSENT_MODULE(module)])

AC_SUBST([LIBC_SO], [$($CC $CFLAGS -print-file-name=libc.so.6)])

dnl DARSHAN_TRY_SHARED_LINK(FLAGS, SOURCE, IF_SUCCEEDED, IF_FAILED): links SOURCE and FLAGS into a shared library.
AC_DEFUN([DARSHAN_TRY_SHARED_LINK], [
  saved_libs=$LIBS LIBS="-shared -fPIC $1"
  AC_LINK_IFELSE([AC_LANG_SOURCE([$2])], [AC_MSG_RESULT([yes]); $3], [AC_MSG_RESULT([no]); $4])
  LIBS=$saved_libs])

dnl A shared zlib would replace the one that the job loads, or conflict with it.
AS_IF([test "$enable_darshan_runtime" = yes], [
  AC_MSG_CHECKING([for a position-independent libz.a])
  AC_SUBST([STATIC_ZLIB], [-Wl,-l:libz.a])
  DARSHAN_TRY_SHARED_LINK([$STATIC_ZLIB -Wl,--exclude-libs,ALL], [int deflate(void); int call_deflate(void) { return deflate(); }], [:],
    [AC_MSG_ERROR([the runtime needs a libz.a that was compiled with -fPIC or -fPIE (zlib1g-dev, zlib-static); see --with-zlib])])])

dnl glibc before 2.36 cannot load DT_RELR relocations, which some distributions enable by default.
AC_MSG_CHECKING([whether the linker accepts -z nopack-relative-relocs])
DARSHAN_TRY_SHARED_LINK([-Wl,--fatal-warnings,-z,nopack-relative-relocs], [int variable;],
  [AC_SUBST([NO_RELR_LDFLAGS], [-Wl,-z,nopack-relative-relocs])], [:])

AC_MSG_CHECKING([for link-time optimisation])
plain_cflags=$CFLAGS LTO="-flto -flto-partition=one" CFLAGS="$CFLAGS $LTO"
AC_LINK_IFELSE([AC_LANG_PROGRAM()], [], [LTO=])
CFLAGS=$plain_cflags
AC_SUBST([LTO])
AC_MSG_RESULT([${LTO:-no}])
m4_include([darshan-runtime/share/configure.m4])
DARSHAN_SUMMARY([MPI], [$mpi_summary])
DARSHAN_SUMMARY([modules], [$module_names])
DARSHAN_SUMMARY([log directory], [${DEFAULT_LOG_PATH:-${DEFAULT_LOG_PATH_BY_ENV:-none: set DARSHAN_LOGPATH, or use darshan run}}])
