"""Generated jobs, run without the shim and with it, to prove that it does no harm.

    generator.py   a case from a seed          masks.py     which devices a process may get
    case.py        what a case is              threads.py   which of them a thread may get
    script.py      its two command lines       oracle.py    the verdict on two outputs
    running.py     runs them                   search.py    finds harm, and shrinks it

The oracle is written from the promises in the docs and from what the vendors' runtimes do. It must
take no code, table or answer from src/. It requires this:

- A process gets the devices that its variables mean. Where that differs from what the runtime
  gives, a finding that fits the cause announces it. No finding excuses any other devices.
- Every finding is true of the job, so a healthy one prints nothing.
- Memory lands on the device that its thread selected, or where `auto` puts the thread. Where a
  program's calls could be a selection or a visit, both readings pass.

The run without the shim is held to the same model, which tests the oracle. A case that fails is
shrunk, and printed as two commands to paste into a shell. `--product` names another build to test.

For speed, the runs without the shim are forked from a job that has loaded its runtime, and HIP 5.2
runs with a stub for its kernel compiler and a faster calibration clock (haste.c). The generator
does not use `strict`, `follow`, `rank`, relative masks, a scheduler's job, a runtime that ignores
its mask, or threads that run at the same time.
"""
