"""first_gpus.py [MASK]: sets its own mask, and falls back to the CPU, as countless scripts do.

Given a mask, it first runs itself as a child that only inherits it.
"""

import os
import subprocess
import sys

who = "" if sys.argv[1:] else "child_"
if sys.argv[1:]:
    os.environ["CUDA_VISIBLE_DEVICES"] = sys.argv[1]
    subprocess.run([sys.executable, "-B", __file__], check=False)

import torch  # noqa: E402
from witness import physical_of  # noqa: E402

# Until CUDA is initialised, PyTorch counts by reading the mask itself and asking NVML.
print(f"{who}own_count={torch.cuda.device_count()}")
if torch.cuda.is_available():
    count = torch._C._cuda_getDeviceCount()
    tensors = [torch.empty(4 << 20, device=f"cuda:{logical}") for logical in range(count)]
    print(f"{who}trained_on=" + ",".join(str(physical_of(each.data_ptr())) for each in tensors))
else:
    weight = torch.ones(1, requires_grad=True)
    (weight * weight).backward()
    print(f"{who}trained_on={weight.grad.device}")
