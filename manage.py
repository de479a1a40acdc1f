#!/usr/bin/env python
"""Django's own command line. It reaches a running `wakeline up` through the data directory."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wakeline_server.settings")
    execute_from_command_line(sys.argv)
