"""usage: unresponsive_mount.py DIRECTORY COMMAND...

Runs COMMAND while DIRECTORY is a FUSE mount whose server reads requests and never replies. A process that waits
for such a request cannot be killed. Fails unless COMMAND has exited, and nothing holds its stdout open, while the
server still exists. The caller must provide a private mount namespace.
"""

import os
import struct
import subprocess
import sys
import threading

FUSE_INIT = 26


def ignore_requests(device):
    while True:
        _, opcode, request_id = struct.unpack_from("IIQ", os.read(device, 1 << 20))
        if opcode == FUSE_INIT:
            reply = struct.pack("IIIIHHI", 7, 22, 0, 0, 0, 0, 4096)
            os.write(device, struct.pack("IiQ", 16 + len(reply), 0, request_id) + reply)


def main(directory, *command):
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    mount = ["mount", "--internal-only", "--no-canonicalize", "-t", "fuse", "-o", options, "none", directory]
    subprocess.run(mount, pass_fds=[device], check=True)
    threading.Thread(target=ignore_requests, args=[device], daemon=True).start()
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    os.write(sys.stdout.fileno(), result.stdout)
    os._exit(result.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
