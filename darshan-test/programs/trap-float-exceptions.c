/* A library that makes every floating-point exception raise SIGFPE, as gfortran's -ffpe-trap does. It is
 * linked with a program that does no floating-point arithmetic, and prints the flags at exit. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void enable_traps(void)
{
    if (getenv("TRAP_EXCEPTIONS"))
        feenableexcept(FE_ALL_EXCEPT);
}

__attribute__((destructor)) static void print_flags(void)
{
    fprintf(stderr, "flags: %d\n", fetestexcept(FE_ALL_EXCEPT));
}
