"""The benchmark, which tools/bench runs.

A row runs under no preload, an empty one, wrapper.c (a conventional one) and the shim. Its result
is the shim's cost over the empty preload. A process gets 20 unrelated variables, PATH and the mask
4,6. Workloads check that the thread was bound, the ordinal translated or the runtime hooked, and
any output on stderr stops the benchmark.

A row's target is what the project aims at, and a miss is shown as MISSED. Every counted row also
has a ceiling, which is today's value with a small margin, and CI fails above it.

Instructions are counted by callgrind, so the kernel's are left out. Page faults vary with the
addresses of libraries, so a reading is the mean of 5 processes, and the result is the median of 9
rounds. Memory is `Anonymous` in smaps_rollup; glibc itself keeps every value that a variable has
had. A reading of time is the median of 15 loops of 2,000 calls, one load, or the best of 5 whole
processes. The result is the median of 11 to 201 rounds, and its verdict is `unclear` if the target
lies inside its 95% confidence interval.
"""
