/*
 * Simulated AMD GPUs. Preloaded, this library imitates the kernel's amdkfd interface inside the
 * process, so that AMD's unmodified ROCr and HIP libraries find gfx900 cards.
 *
 *   SIM_GPUS     how many, 0 to 64; 8 if unset
 *   SIM_REFUSED  GPUs whose render node gives EPERM, as in a container: "1,3"
 *   SIM_DRIVER   "broken": opening /dev/kfd gives EIO; "hung": it never returns;
 *                "absent": the machine has no /dev/kfd
 *   SIM_REAL_NODES  if set, the nodes are those in /dev, which must be /dev/zero to work
 *   SIM_PARTITIONS  if set, the GPUs are the partitions, at most 8, of one card on bus 0x10
 *   SIM_DESCENDING  if set, the kernel lists the GPUs from the highest PCI bus to the lowest
 *
 * GPU n is on PCI bus 0x10 + n and has n + 1 GiB. The two hexadecimal digits of 0x10 + n, eight
 * times over, are its UUID.
 *
 * Limits: kernels, copies and barriers complete at once without executing, memory cannot be shared
 * between processes, and the files exist only for the libc functions in files.c and directories.c.
 * Copies on HIP 6.3 need HSA_ENABLE_SDMA=0. A forked child keeps working, which a real driver need
 * not allow. A process can make 65,536 allocations and 1,024 queues. It has run on x86-64 only.
 *
 *   SIM_GPUS=4 LD_PRELOAD=build/test/fakes/sim/libsimgpu.so build/test/job/hip-job set:2 alloc
 */
#pragma once

enum {
    SIM_GPU_LIMIT = 64,
    SIM_FIRST_BUS = 0x10,
};

/** The GPU on which the driver allocated @p address, or -1. It calls no runtime. */
int sim_gpu_holding(const void *address);
