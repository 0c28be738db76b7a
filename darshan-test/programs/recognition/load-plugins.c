/* usage: load-plugins MODE PLUGIN...
 * Loads each plug-in privately, and then calls each one's run_plugin. MODE is lazy, now, deepbind, or reload,
 * which first loads and unloads each plug-in. */
#include "../common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    int flags = !strcmp(argv[1], "now")        ? RTLD_NOW
                : !strcmp(argv[1], "deepbind") ? RTLD_LAZY | RTLD_DEEPBIND
                                               : RTLD_LAZY;
    void *plugins[argc];
    for (int i = 2; i < argc; i++) {
        if (!strcmp(argv[1], "reload")) {
            CHECK(!dlclose(dlopen(argv[i], flags)));
            CHECK(!dlopen(argv[i], flags | RTLD_NOLOAD));
        }
        CHECK((plugins[i] = dlopen(argv[i], flags)) != NULL);
    }
    for (int i = 2; i < argc; i++)
        ((void (*)(void))dlsym(plugins[i], "run_plugin"))();
    return 0;
}
