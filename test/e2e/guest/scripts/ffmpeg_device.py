"""Has FFmpeg open CUDA's device 1, as `ffmpeg -init_hw_device cuda:1` does."""

import ctypes

avutil = ctypes.CDLL("libavutil.so.57")
device = ctypes.c_void_p()
kind = avutil.av_hwdevice_find_type_by_name(b"cuda")
error = avutil.av_hwdevice_ctx_create(ctypes.byref(device), kind, b"1", None, 0)
contexts = ctypes.CDLL("libcuda.so.1").standin_cuda_created_contexts()
print(f"opened={not error}")
print("contexts=" + ",".join(str(gpu) for gpu in range(8) if contexts >> gpu & 1))
