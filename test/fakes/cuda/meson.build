# Programs that no sanitizer built load these, so they are built without one.
cuda_standin_options = ['b_sanitize=none']
cuda_standin_dependencies = [dependency('threads'), cc.find_library('dl')]

standin_libcuda = shared_library(
  'cuda',
  ['contexts.c', 'devices.c', 'lookup.c', 'traits.c', 'work.c', machine_source],
  soversion: '1',
  link_args: '-Wl,-Bsymbolic',
  dependencies: cuda_standin_dependencies,
  override_options: cuda_standin_options,
)

shared_library(
  'nvidia-ml',
  ['nvml.c', 'traits.c', machine_source],
  soversion: '1',
  link_args: '-Wl,-Bsymbolic',
  override_options: cuda_standin_options,
)

shared_library(
  'old-nvidia-ml',
  ['nvml.c', 'traits.c', machine_source],
  c_args: '-DOLD_NVML',
  override_options: cuda_standin_options,
)

cudart_arguments = {
  'sources': ['runtime.c', 'streams.c'],
  'link_args': '-Wl,--default-symver',
  'dependencies': cuda_standin_dependencies,
  'override_options': cuda_standin_options,
}

standin_cudart = shared_library(
  'cudart',
  soversion: '13',
  c_args: '-DCUDART_MAJOR=13',
  kwargs: cudart_arguments,
)

# libcudart.so.12, spelled so because two targets cannot share a name.
shared_library(
  'cudart.so',
  name_suffix: '12',
  c_args: '-DCUDART_MAJOR=12',
  kwargs: cudart_arguments,
)

standin_cudart_static = static_library(
  'cudart_static',
  'runtime.c',
  c_args: '-DCUDART_MAJOR=13',
  dependencies: cuda_standin_dependencies,
  override_options: cuda_standin_options,
)
