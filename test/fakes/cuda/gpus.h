/*
 * The machine that the stand-ins describe.
 *
 *   STANDIN_CUDA_COUNT        the number of GPUs: 8 unless set, at most GPU_LIMIT
 *   STANDIN_CUDA_IGNORE_MASK  if set, the driver does not read CUDA_VISIBLE_DEVICES
 *   STANDIN_CUDA_FASTEST      the GPU that comes first, unless CUDA_DEVICE_ORDER is PCI_BUS_ID
 *   STANDIN_CUDA_ERROR        what cuInit returns, for a broken driver
 */
#pragma once

enum {
    GPU_LIMIT = 64,
    GPU_UUID_BYTES = 16,
    GPU_UUID_TEXT_SIZE = 41,
    GPU_FIRST_BUS = 0x10,
};

#define GPU_NAME_FORMAT "NVIDIA Stand-in %d"
#define GPU_MEMORY_BYTES (16ULL << 30)

int gpu_count(void);

/** Every byte is GPU_FIRST_BUS + @p physical. */
void gpu_uuid(int physical, unsigned char uuid[GPU_UUID_BYTES]);
void gpu_uuid_text(int physical, char text[GPU_UUID_TEXT_SIZE]);

/** Reads @p mask, NULL for none, as NVIDIA documents it. Returns how many GPUs it leaves. */
int gpus_visible(const char *mask, int physical[GPU_LIMIT]);
