"""Measurements behind the manual's figures. Run each as `python -m benchmarks.<name>`."""

import os
import warnings

# Notes on a table's odd rows would bury the results.
warnings.filterwarnings("ignore", ".*(unlike those in training|exact copies|lie far from)")

# Set before NumPy loads: every figure is for one thread.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_variable] = "1"
