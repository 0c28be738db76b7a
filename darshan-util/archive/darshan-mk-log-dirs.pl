#!/bin/sh
# Upstream Darshan's name for `darshan archive init`. `perl FILE` works too, because Perl honours the #! line.
exec "$(dirname "$(readlink -f "$0")")/darshan" archive init "$@"
