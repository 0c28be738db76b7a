AC_CHECK_TOOL([OBJCOPY], [objcopy])

dnl The value of the dynamic loader's $LIB on this machine. It is empty in a cross build.
AS_IF([test "$cross_compiling" = no],
  [loader_lib=$(LD_DEBUG=libs LD_LIBRARY_PATH='/LIB=$LIB' env true 2>&1 | sed -n 's|.*/LIB=\(.*\)\t\t(LD_LIBRARY_PATH)|\1|p' | sed 1q)])
AC_SUBST([loader_lib])

dnl The values that darshan-config prints. local.mk substitutes them into build-settings.in.
m4_foreach_w([SETTING], [LOG_PATH LOG_PATH_BY_ENV JOBID_ENV USERNAME_ENV MEM_ALIGN MOD_MEM NAME_MEM LOG_HINTS],
  [AC_SUBST([DEFAULT_]SETTING)
])
m4_foreach_w([SWITCH], [ld-preload cuserid group-readable-logs mmap-logs exit-wrapper],
  [AS_IF([test "$enable_[]m4_translit(SWITCH, [-], [_])" = yes], [enabled_options="$enabled_options SWITCH"])
])
for module in $module_names; do
  enabled_options="$enabled_options $module-mod"
done
AC_SUBST([enabled_options])
m4_foreach_w([LIBRARY], [zlib hdf5 pnetcdf],
  [AS_CASE([$with_[]LIBRARY], [yes|no], [], [LIBRARY[]_path=$with_[]LIBRARY])
AC_SUBST(LIBRARY[_path])
])
