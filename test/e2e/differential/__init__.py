"""Generated jobs, run without the shim and with it, to prove that it does no harm.

    case.py        what a case is              lists.py     which devices some masks give
    generator.py   a case from a seed          masks.py     which masks reach a process
    script.py      its two command lines       threads.py   which device a thread gets
    running.py     runs them                   oracle.py    the answer for a whole case
    search.py      finds harm, and shrinks it

The oracle is a second statement of the rules, and must take no code or table from src/. From the
case alone it gives one answer: every line that the job prints, the finding codes of each process,
and the exit status. Any other output is a harm. Where the manual has no answer, mostly for two
mistakes in one mask, the oracle raises Unspecified and the generator writes another case.

Unless the shim is to change its devices, the job also runs without the shim. That run is held to
the same model with binding off, which tests the oracle. A case that fails is shrunk, and printed as
two commands to paste into a shell. `--product` names another build to test.

Threads overlap, but take turns (test/job/hip_job.c), so a case always runs in one order.

For speed, the runs without the shim are forked from a job that has loaded its runtime, and HIP 5.2
runs with a stub for its kernel compiler and a faster calibration clock (haste.c). The generator
does not use `strict`, `follow`, `--relative`, a scheduler's job, or a runtime that ignores masks.
"""
