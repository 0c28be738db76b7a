/* Recognizes the releases of PnetCDF whose binary interface is known: 1.10 to 1.15. */
#include "darshan-runtime/interpose/libraries.h"

#include <string.h>

#ifndef DRT_STATIC

enum { MIN_SONAME_VERSION = 2, MAX_SONAME_VERSION = 8 };

/* Debian has its own sonames, so the version string decides if the library exports it. */
static bool has_known_abi(const struct drt_elf_object *object)
{
    static const char prefix[] = "PnetCDF library version 1.1";
    const char *text = drt_elf_find_address(object, "pnetcdf_lib_vers");
    if (!text) {
        int version = drt_elf_get_major_version(object, "libpnetcdf");
        return version >= MIN_SONAME_VERSION && version <= MAX_SONAME_VERSION;
    }
    const char *last_digit = text + sizeof prefix - 1;
    return strncmp(text, prefix, sizeof prefix - 1) == 0 && *last_digit >= '0' && *last_digit <= '5' &&
           last_digit[1] == '.';
}

static void recognize_pnetcdf(const struct drt_elf_object *object)
{
    static struct drt_library library;
    if (has_known_abi(object))
        drt_attach_library(&library, object, (const char *const[]){"ncmpi_", NULL});
}
DRT_RECOGNIZE_LIBRARY("ncmpi_inq_libvers", recognize_pnetcdf);

#endif
