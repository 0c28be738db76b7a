/* Prints whether weak references and dlsym find functions of optional libraries. */
#include <dlfcn.h>
#include <stdio.h>

#define PROBE(name) \
    extern char name[] __attribute__((weak)); \
    printf("%s %d %d\n", #name, name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL)

__attribute__((constructor)) void run_plugin(void)
{
    PROBE(MPI_Init);
    PROBE(PMPI_Finalize);
    PROBE(MPI_File_open);
    PROBE(PMIx_Put);
    PROBE(H5Fopen);
    PROBE(ncmpi_open);
    PROBE(io_uring_submit);
    PROBE(io_submit);
}
