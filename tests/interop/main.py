"""Runs one test in an empty folder. Usage: main.py BUILD_FOLDER MODULE CASE"""

import importlib
import os
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77


def main(build: str, module: str, case: str) -> int:
    os.environ["SWATHE_BUILD"] = str(Path(build).resolve())
    # A process with threads cannot enter a user namespace.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            getattr(importlib.import_module(module), f"test_{case}")()
        except (ModuleNotFoundError, unittest.SkipTest) as reason:
            print("Skipped:", reason)
            return SKIPPED
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
