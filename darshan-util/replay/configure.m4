dnl Only replay-mpi links with MPI. Its flags come from `WRAPPER -show`, where WRAPPER is MPICC, CC or mpicc.
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, for darshan replay (mpicc)])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, overriding MPICC])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, overriding MPICC])
have_replay_mpi=no
AS_IF([test "$enable_darshan_util" = yes && test "$with_mpi" != no], [
  AC_MSG_CHECKING([for MPI])
  AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
    for wrapper in ${MPICC:-"$CC" mpicc}; do
      mpi_command=$($wrapper -show 2>/dev/null) && break
    done
    for word in $mpi_command; do
      AS_CASE([$word], [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $word"], [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $word"])
    done])
  saved_cppflags=$CPPFLAGS saved_libs=$LIBS CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return MPI_File_iwrite_at_all(0, 0, 0, 0, MPI_BYTE, 0);])],
    [have_replay_mpi=yes])
  CPPFLAGS=$saved_cppflags LIBS=$saved_libs
  AC_MSG_RESULT([$have_replay_mpi])])
AM_CONDITIONAL([BUILD_REPLAY_MPI], [test "$have_replay_mpi" = yes])
DARSHAN_SUMMARY([replay with MPI], [$have_replay_mpi])
