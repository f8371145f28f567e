"""imitations.py ROLE [ARGUMENT...]: treats the masks as one process of a framework does.

Nothing else of DeepSpeed, vLLM or verl is imitated. A role ends with an error where the framework
would raise one. Each rank prints `runtime.work_on`.
"""

import os
import sys

import runtime

CUDA, HIP, ROCR = (f"{prefix}_VISIBLE_DEVICES" for prefix in ("CUDA", "HIP", "ROCR"))
env = os.environ


def start(role, *arguments, **variables):
    argv = [sys.executable, "-SB", __file__, role.__name__, *map(str, arguments)]
    child = os.posix_spawn(argv[0], argv, env | variables)
    if os.waitpid(child, 0)[1]:
        sys.exit(1)


def refuse_differing_aliases(framework):
    if env.get(HIP) and env.get(CUDA) and env[HIP] != env[CUDA]:
        sys.exit(f"{framework} refuses {HIP}={env[HIP]} with {CUDA}={env[CUDA]}")


def rank(logical):
    print(runtime.work_on(int(logical)))


def deepspeed(include=None):
    """Deletes the mask. A second process, which has none, writes one for the ranks."""
    inherited = env.pop(CUDA, None)
    start(deepspeed_node, include or inherited or ",".join(map(str, range(runtime.count()))))


def deepspeed_node(mask):
    for index in range(len(mask.split(","))):
        start(rank, index, **{CUDA: mask, "LOCAL_RANK": str(index)})


def import_vllm():
    if runtime.ON_AMD:
        refuse_differing_aliases("vLLM")
        if env.get(HIP):
            env[CUDA] = env[HIP]


def vllm():
    """Tensor parallelism: each worker sees every device."""
    import_vllm()
    for index in range(runtime.count()):
        start(vllm_worker, index)


def vllm_engines():
    """Data parallelism in older releases: each engine gets one entry of the mask."""
    import_vllm()
    for entry in env[CUDA].split(","):
        start(vllm_worker, 0, **{CUDA: entry})


def vllm_worker(logical):
    import_vllm()
    rank(logical)


def ray_variable():
    if not runtime.ON_AMD:
        return CUDA
    if ROCR in env and HIP not in env:
        sys.exit(f"Ray refuses {ROCR} without {HIP}")
    refuse_differing_aliases("Ray")
    return CUDA if CUDA in env and HIP not in env else HIP


def ray(actor):
    for index in range(len(env[ray_variable()].split(","))):
        start(ray_worker, actor, index)


def ray_worker(actor, index):
    """Ray narrows the mask inside a process that is already running."""
    name = ray_variable()
    whole = env[name]
    env[name] = whole.split(",")[int(index)]
    globals()[actor](whole, index)


def vllm_actor(whole, index):
    """Older releases widen the mask again, so that the workers can reach each other."""
    import_vllm()
    for name in {HIP, CUDA} & env.keys():
        env[name] = whole
    rank(index)


def verl_actor(whole, index):
    verl(0)


def verl(logical):
    """A worker moves whichever mask it finds into CUDA's variable."""
    refuse_differing_aliases("verl")
    if env.get(HIP):
        env[CUDA] = env.pop(HIP)
    if env.get(ROCR):
        if env.get(CUDA):
            sys.exit(f"verl refuses {ROCR} with {CUDA} or {HIP}")
        env[CUDA] = env.pop(ROCR)
    rank(logical)


globals()[sys.argv[1]](*sys.argv[2:])
