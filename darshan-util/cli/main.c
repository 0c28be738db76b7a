/* The entry point of the darshan program and of its darshan-NAME links. */
#include "darshan-util/cli/commands.h"
#include "darshan-util/cli/dispatch.h"

int main(int argc, char **argv)
{
    return cli_dispatch_command(cli_commands, argc, argv);
}
