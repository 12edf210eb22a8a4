"""Runs in the student's process: arguments come as JSON on stdin, and the result goes to stdout."""

import importlib
import json
import sys

import numpy as np

reply, sys.stdout = sys.stdout, sys.stderr  # what the student prints is no part of the answer
arguments = [np.array(each) if isinstance(each, list) else each for each in json.load(sys.stdin)]
try:
    result = getattr(importlib.import_module("solution"), sys.argv[1])(*arguments)
    reply.write(json.dumps(result, default=lambda array: np.real_if_close(array).tolist()))
except Exception as error:
    reply.write(f"{type(error).__name__}: {error}")
    sys.exit(1)
