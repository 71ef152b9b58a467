"""Fits the predictor's default weights: python benchmarks/default_weights.py LOG..."""

import json
import sys
from pathlib import Path

from backend.analytics.log_file import read_log
from backend.learning.fitting import fit_predictor, samples

logs = [samples(read_log(Path(name)).answers()) for name in sys.argv[1:]]
# Each log counts equally, whatever its size.
shares = [sum(map(len, logs)) / len(logs) / len(log) for log in logs for _ in log]
fitted = fit_predictor([sample for log in logs for sample in log], as_defaults=True, shares=shares)
print(json.dumps(fitted.weights, indent=4))
