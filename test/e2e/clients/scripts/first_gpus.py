"""first_gpus.py MASK: sets its own mask, and falls back to the CPU, as countless scripts do."""

import os
import sys

os.environ["CUDA_VISIBLE_DEVICES"] = sys.argv[1]

import torch
from witness import physical_of

# Until CUDA is initialised, PyTorch counts by reading the mask itself and asking NVML.
print(f"own_count={torch.cuda.device_count()}")
if torch.cuda.is_available():
    count = torch._C._cuda_getDeviceCount()
    tensors = [torch.empty(4 << 20, device=f"cuda:{logical}") for logical in range(count)]
    print("trained_on=" + ",".join(str(physical_of(each.data_ptr())) for each in tensors))
else:
    weight = torch.ones(1, requires_grad=True)
    (weight * weight).backward()
    print(f"trained_on={weight.grad.device}")
