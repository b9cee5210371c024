#!/usr/bin/env python
"""Django's own commands, for development: makemigrations, shell, changepassword."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "webcrawl.settings"
    execute_from_command_line(sys.argv)
