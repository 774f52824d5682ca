#!/usr/bin/python3
"""Runs a command, as one rank of a job, and then prints the most memory that it had resident."""

import os
import sys

if __name__ == "__main__":
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    os.write(sys.stdout.fileno(), f"peak KiB: {usage.ru_maxrss}\n".encode())
    sys.exit(os.waitstatus_to_exitcode(status))
