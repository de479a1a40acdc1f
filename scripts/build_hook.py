"""Puts the built web app into the wheel."""

import os
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FrontendHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        search_path = os.pathsep.join([os.path.join(self.root, "platform"), *sys.path])
        command = [sys.executable, os.path.join(self.root, "scripts", "build_frontend.py")]
        subprocess.run(command, env={**os.environ, "PYTHONPATH": search_path}, stdout=subprocess.DEVNULL, check=True)
