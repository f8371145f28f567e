"""amd_judges.py pytorch|ray: what that framework's own code makes of AMD's variables.

It reads a JSON list of environments, and prints for each the count of GPUs, or the error.
"""

import json
import os
import sys


def pytorch():
    import torch

    # A ROCm build has the same Python code, and this attribute switches it.
    torch.version.hip = "6.3"
    return torch.cuda._parse_visible_devices()


def ray():
    from ray._private.accelerators import AMDGPUAcceleratorManager

    return AMDGPUAcceleratorManager.get_current_process_visible_accelerator_ids()


def judge(variables):
    os.environ.clear()
    os.environ.update(variables)
    try:
        return len(globals()[sys.argv[1]]())
    except (RuntimeError, ValueError) as error:
        return str(error)


print(json.dumps([judge(variables) for variables in json.load(sys.stdin)]))
