/* An MPI library with its own ABI, whose calls have larger arguments than the supported interfaces. With
 * BACKEND defined, it is a translation layer above that library; otherwise it is a serial stub. With CALLER
 * defined, this file is instead a plug-in that uses it. */
#include "../common.h"

#include <dlfcn.h>

int MPI_Init(int *argc, char ***argv), MPI_Finalize(void);
double MPI_Wait(double request, double status);

#ifdef CALLER
void run_plugin(void)
{
    CHECK(!MPI_Init(NULL, NULL));
    write_zeros(create_file("out"), 100);
    printf("%g\n", MPI_Wait(2, 3));
    CHECK(!MPI_Finalize());
}
#else
static int call_backend(const char *name)
{
#ifdef BACKEND
    void *backend = dlopen(BACKEND, RTLD_NOW | RTLD_DEEPBIND);
    return ((int (*)(void *, void *))dlsym(backend, name))(NULL, NULL);
#else
    return !name;
#endif
}

int MPI_Init(int *argc, char ***argv)
{
    return argc || argv || call_backend("PMPI_Init");
}

int MPI_Finalize(void)
{
    return call_backend("PMPI_Finalize");
}

double MPI_Wait(double request, double status)
{
    return request * status;
}

/* The runtime must not call these functions. */
int PMPI_Init(void) __attribute__((alias("abort_job")));
int PMPI_Comm_rank(void) __attribute__((alias("abort_job")));
int PMPI_Recv(void) __attribute__((alias("abort_job")));
int abort_job(void)
{
    abort();
}

#ifdef WITH_NATIVE_SYMBOLS
char MPIR_Dup_fn[1];
#endif
#endif
