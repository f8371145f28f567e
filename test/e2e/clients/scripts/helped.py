"""A rank that takes the GPU of its LOCAL_RANK by a mask, after helpers that need none.

One helper hides every device, as a data loader does, and one only counts them.
"""

import os
import subprocess
import sys

import runtime

COUNT = [sys.executable, "-c", "import runtime; print(runtime.count(), end='')"]
MASK = "HIP_VISIBLE_DEVICES" if runtime.ON_AMD else "CUDA_VISIBLE_DEVICES"

counts = [
    subprocess.check_output(COUNT, env=os.environ | mask, text=True)
    for mask in ({MASK: ""}, {MASK: "-1"}, {})
]
rank = os.environ["LOCAL_RANK"]
os.environ[MASK] = rank
os.write(1, f"{rank}={','.join(counts)}>{runtime.work_on(0)}\n".encode())
