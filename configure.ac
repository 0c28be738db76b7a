AC_PREREQ([2.69])
AC_INIT([darshan-next], [0.1.0])
AC_CONFIG_SRCDIR([darshan-log/format.h])
AC_CONFIG_AUX_DIR([maint/autotools])
AC_CONFIG_MACRO_DIRS([maint/autotools])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_LN_S
AR_FLAGS=cr
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __linux__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error
#endif
]])], [], [AC_MSG_ERROR([this package requires 64-bit little-endian Linux, but the host is $host])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl DARSHAN_LIBRARY_PREFIX(OPTION, NAME): --with-OPTION=DIR adds DIR to the compiler's search paths.
AC_DEFUN([DARSHAN_LIBRARY_PREFIX], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where $2 is installed])],
    [AS_CASE([$withval], [yes|no], [],
      [CPPFLAGS="$CPPFLAGS -I$withval/include" LDFLAGS="$LDFLAGS -L$withval/lib -Wl,-rpath,$withval/lib"])])])

DARSHAN_LIBRARY_PREFIX([zlib], [zlib])
AC_CHECK_LIB([z], [crc32_z], [:], [AC_MSG_ERROR([zlib 1.2.9 or later is required, but -lz has no crc32_z; see --with-zlib])])

dnl DARSHAN_SUMMARY(LABEL, VALUE): adds a line to the summary that configure prints last.
AC_DEFUN([DARSHAN_SUMMARY], [summary="$summary$(printf '\n  %-22s %s' "$1" "$2")"])

AC_ARG_ENABLE([darshan-runtime], [AS_HELP_STRING([--disable-darshan-runtime], [do not build libdarshan])],
  [], [enable_darshan_runtime=yes])
AC_ARG_ENABLE([darshan-util], [AS_HELP_STRING([--disable-darshan-util], [do not build the tools])],
  [], [enable_darshan_util=yes])
AM_CONDITIONAL([BUILD_RUNTIME], [test "$enable_darshan_runtime" = yes])
AM_CONDITIONAL([BUILD_UTIL], [test "$enable_darshan_util" = yes])
DARSHAN_SUMMARY([runtime], [$enable_darshan_runtime])
DARSHAN_SUMMARY([tools], [$enable_darshan_util])

m4_include([darshan-runtime/configure.m4])
m4_include([darshan-util/configure.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([$PACKAGE_STRING, to be installed in $prefix$summary])
