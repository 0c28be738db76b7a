/* A tool that intercepts write, fsync and printf. With REPLACE_DLSYM defined, dlsym returns the tool's write
 * for every handle, and that function calls the first write of the process, as GOTCHA's wrappers do. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *call_real_dlsym(void *handle, const char *name)
{
    void *(*real_dlsym)(void *, const char *) =
        dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5") ?: dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
    return real_dlsym(handle, name);
}

#ifdef REPLACE_DLSYM
static ssize_t trace_write(int fd, const void *data, size_t size)
{
    puts("tool: write");
    return ((__typeof__(write) *)call_real_dlsym(RTLD_DEFAULT, "write"))(fd, data, size);
}

void *dlsym(void *handle, const char *name)
{
    return strcmp(name, "write") ? call_real_dlsym(handle, name) : (void *)trace_write;
}

__attribute__((constructor)) static void write_before_the_runtime_starts(void)
{
    trace_write(STDOUT_FILENO, "", 0);
}
#else
ssize_t write(int fd, const void *data, size_t size)
{
    puts("tool: write");
    return ((__typeof__(write) *)call_real_dlsym(RTLD_NEXT, "write"))(fd, data, size);
}

int fsync(int fd)
{
    return puts("tool: fsync") < fd;
}

int printf(const char *format, ...)
{
    return puts("tool: printf") < !format;
}
#endif
