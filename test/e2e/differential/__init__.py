"""Generated jobs, run without the shim and with it, to prove that it does no harm.

    generator.py   a case from a seed          masks.py     which devices a process may get
    case.py        what a case is              threads.py   which of them a thread may get
    script.py      its two command lines       oracle.py    the verdict on two outputs
    running.py     runs them                   search.py    finds harm, and shrinks it

The oracle is written from the promises in the docs and from what the vendors' runtimes do. It must
take no code, table or answer from src/.
"""
