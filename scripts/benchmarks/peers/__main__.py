"""Runs one peer on a matrix folder, and prints its result with the seconds that it took once the matrix was loaded."""

import argparse
import json
import time
from pathlib import Path

from . import c3, covers, matrices

PEERS = {peer.__name__: peer for peer in (c3.scipy_c3, covers.highs, covers.numpy_greedy, covers.or_tools)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("peer", choices=list(PEERS))
parser.add_argument("matrix", type=Path)
parser.add_argument("--by", nargs="+", default=matrices.CRITERIA)
parser.add_argument("--time-limit", type=float, default=3600)
arguments = parser.parse_args()
suite = matrices.load(arguments.matrix, tuple(arguments.by))
began = time.perf_counter()
result = PEERS[arguments.peer](suite, arguments.time_limit)
print(json.dumps({"seconds": time.perf_counter() - began, **result}))
