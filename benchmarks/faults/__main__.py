"""Cause faults in real stores, and check after each that nothing acknowledged is lost.

    python3 run.py python -m benchmarks.faults [--long] [--seed N] [--only WORD] [--database NAME]

It needs Linux, and starts PostgreSQL servers of its own. The figures are printed as a Markdown
table, and the status is 1 if any promise was broken. The seed fixes what is written and where
each fault is aimed; where a kill lands also depends on the scheduler.
"""

import os

# Nothing here needs NumPy's threads, and a process that has threads cannot be forked safely.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from benchmarks.faults.running import main

raise SystemExit(main(__doc__))
