import torch
from witness import initialised, report

# Until CUDA is initialised, PyTorch counts by reading the mask itself and asking NVML.
report(counted=torch.cuda.device_count(), initialised=initialised())
report(runtime=torch._C._cuda_getDeviceCount())
