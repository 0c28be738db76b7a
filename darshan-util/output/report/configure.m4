AS_IF([test "$enable_darshan_util" = yes],
  [PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
     [AC_MSG_ERROR([the tools need Jansson 2.11 or later (libjansson-dev, jansson-devel)])])])
