"""The CUDA job, linked to NVIDIA's own cudart."""

import subprocess

from support.harness import BUILD, SANITIZED

RUNTIME_STEPS = """version error-name count get set:1 alloc pthread [ alloc-ptsz copy-ptds ]
    peek-error last-error last-error reset"""
REFUSED = {"CUDA_VISIBLE_DEVICES": "0-3", "VISSHIM_MODE": "strict", "VISSHIM_REFUSAL": "fail"}


def link_job(directory, *libraries):
    job = directory / "cuda-job"
    sanitizers = ["-fsanitize=address,undefined"] if SANITIZED else []
    archive = BUILD / "test/job/cuda/libcuda-job.a"
    command = ["cc", "-o", job, *sanitizers, "-fopenmp", archive, *libraries, "-ldl", "-lrt"]
    subprocess.run(command, check=True)
    return job
