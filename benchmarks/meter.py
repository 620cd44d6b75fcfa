"""Run the command in the arguments, and print its elapsed seconds, CPU seconds and peak MB."""

import os
import resource
import subprocess
import sys


def peak_megabytes(whose: int = resource.RUSAGE_SELF) -> float:
    """Return the peak resident memory so far of this process, or of its largest ended child."""
    peak = resource.getrusage(whose).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


if __name__ == "__main__":
    start = os.times().elapsed
    subprocess.run(sys.argv[1:], capture_output=True, check=True)
    _, _, user, system, end = os.times()
    print(f"{end - start:.2f} {user + system:.2f} {peak_megabytes(resource.RUSAGE_CHILDREN):.0f}")
