/* A plug-in that writes 100 bytes to the file "out". */
#include "../common.h"

void run_plugin(void)
{
    int fd = create_file("out");
    write_zeros(fd, 100);
    printf("%d\n", fsync(fd));
}
