/* A preloaded mock of Lustre. It replaces the mount table with the file ./mounts, and serves the attribute
 * lustre.lov of FILE from the file FILE.lov. It prints "fgetxattr" to stderr for each attribute request. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

long syscall(long number, ...)
{
    long args[6];
    va_list argument_list;
    va_start(argument_list, number);
    for (int i = 0; i < 6; i++)
        args[i] = va_arg(argument_list, long);
    va_end(argument_list);
    if (number == SYS_openat && !strncmp((char *)args[1], "/proc/", 6) && strstr((char *)args[1], "/mounts"))
        args[1] = (long)"mounts";
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, args[0], args[1], args[2], args[3],
                                                              args[4], args[5]);
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    char link_path[40], path[PATH_MAX] = "", excess_byte;
    snprintf(link_path, sizeof link_path, "/proc/self/fd/%d", fd);
    memcpy(path + syscall(SYS_readlinkat, AT_FDCWD, link_path, path, sizeof path - 5), ".lov", 5);
    syscall(SYS_write, STDERR_FILENO, "fgetxattr\n", 10);
    long attribute_fd = strcmp(name, "lustre.lov") ? -1 : syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    long length = syscall(SYS_read, attribute_fd, value, size);
    long excess_length = syscall(SYS_read, attribute_fd, &excess_byte, 1);
    syscall(SYS_close, attribute_fd);
    errno = attribute_fd < 0 ? ENOTSUP : ERANGE;
    return excess_length ? -1 : length;
}
