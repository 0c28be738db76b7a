dnl DARSHAN_ARCHIVE_LIBRARY(OPTION, VARIABLE, PKG_CONFIG_MODULE, FEATURES): looks for an optional library,
dnl and sets have_OPTION to yes or no.
AC_DEFUN([DARSHAN_ARCHIVE_LIBRARY], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $4])])
  have_$1=no
  AS_IF([test "$enable_darshan_util" = yes && test "$with_$1" != no],
    [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes],
       [AS_IF([test -n "$with_$1"], [AC_MSG_ERROR([--with-$1 was given, but pkg-config cannot find $3])])])])])

DARSHAN_ARCHIVE_LIBRARY([sqlite], [SQLITE], [sqlite3 >= 3.26], [darshan archive index, top, query and serve])
DARSHAN_ARCHIVE_LIBRARY([microhttpd], [MICROHTTPD], [libmicrohttpd >= 0.9.59], [darshan archive serve])
AM_CONDITIONAL([BUILD_ARCHIVE], [test "$have_sqlite" = yes])
AM_CONDITIONAL([BUILD_SERVER], [test "$have_microhttpd" = yes])
AS_IF([test "$have_microhttpd" = yes], [AC_DEFINE([HAVE_MICROHTTPD], [1], [Define to build darshan archive serve.])])
DARSHAN_SUMMARY([SQLite (archive)], [$have_sqlite])
DARSHAN_SUMMARY([libmicrohttpd (serve)], [$have_microhttpd])
