DARSHAN_LIBRARY_PREFIX([bzlib], [bzip2])
have_bzip2=no
AS_IF([test "$enable_darshan_util" = yes && test "$with_bzlib" != no],
  [AC_CHECK_HEADER([bzlib.h], [AC_CHECK_LIB([bz2], [BZ2_bzDecompressInit], [have_bzip2=yes])])
   AS_IF([test "$have_bzip2" = yes],
     [AC_DEFINE([HAVE_BZIP2], [1], [Define if the bzip2 library is available.]) CODEC_LIBS=-lbz2],
     [test -n "$with_bzlib"], [AC_MSG_ERROR([--with-bzlib was given, but bzip2 was not found])])])

DARSHAN_LIBRARY_PREFIX([libdeflate], [libdeflate])
AS_IF([test "$enable_darshan_util" = yes],
  [AC_CHECK_LIB([deflate], [libdeflate_zlib_decompress_ex], [CODEC_LIBS="$CODEC_LIBS -ldeflate"],
     [AC_MSG_ERROR([darshan-util requires libdeflate; install it, or pass --with-libdeflate=DIR])])])
AC_SUBST([CODEC_LIBS])
DARSHAN_SUMMARY([bzip2 logs], [$have_bzip2])

dnl Package recipes for upstream Darshan pass these options. APMPI and APXC records are always read, and PyDarshan comes from PyPI.
AC_ARG_ENABLE([apmpi-mod], [AS_HELP_STRING([--enable-apmpi-mod], [accepted; APMPI records are always read])])
AC_ARG_ENABLE([apxc-mod], [AS_HELP_STRING([--enable-apxc-mod], [accepted; APXC records are always read])])
AC_ARG_ENABLE([pydarshan], [AS_HELP_STRING([--enable-pydarshan], [accepted; install PyDarshan with pip])],
  [AS_IF([test "$enableval" != no], [AC_MSG_WARN([PyDarshan is not part of this package: pip install darshan])])])

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AC_CONFIG_FILES([darshan-util/darshan-util.pc])

m4_include([darshan-util/output/report/configure.m4])
m4_include([darshan-util/archive/configure.m4])
m4_include([darshan-util/replay/configure.m4])
