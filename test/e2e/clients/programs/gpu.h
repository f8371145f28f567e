/* The calls that the Java, Go and OpenMP programs make to HIP. Each aborts if HIP fails. */
#pragma once

int gpu_count(void);

void gpu_select(int logical);

/** Allocates. Returns the physical device on which the simulated driver put the memory. */
int gpu_allocate(void);
