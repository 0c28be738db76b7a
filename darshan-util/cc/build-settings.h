/* The runtime's build configuration and link flags, from the file share/darshan/build-settings. */
#ifndef DARSHAN_UTIL_CC_BUILD_SETTINGS_H
#define DARSHAN_UTIL_CC_BUILD_SETTINGS_H

#include "darshan-util/support/error.h"

#include <stddef.h>

struct cc_build_settings {
    size_t size;
    char lines[1 << 16]; /* NUL-terminated "name=value" strings */
};

/* Fails if the runtime is not installed. */
bool cc_load_build_settings(struct cc_build_settings *settings, struct dlog_error *error);

/* Returns "" if the setting is absent. */
const char *cc_get_build_setting(const struct cc_build_settings *settings, const char *name);

/* Tests for a feature, such as "hdf5-mod", in the setting "enabled". */
bool cc_is_feature_enabled(const struct cc_build_settings *settings, const char *feature);

#endif
