# The JVM and Go load this, so it is built without a sanitizer. The simulator is preloaded.
client_gpu_library = shared_library(
  'gpu',
  'programs/gpu.c',
  dependencies: hip_dependency,
  override_options: ['b_sanitize=none'],
)

executable('openmp', 'programs/openmp.c', link_with: client_gpu_library, dependencies: dependency('openmp'))

hsa_loader = cc.find_library('dl', required: false)
shared_library('transport', 'programs/hsa.c', c_args: '-DAS_LIBRARY', dependencies: hsa_loader)
executable('hsa-client', 'programs/hsa.c', dependencies: [hsa_loader, dependency('openmp')])
