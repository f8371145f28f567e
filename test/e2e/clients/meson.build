# The JVM and Go load this, so it is built without a sanitizer. The simulator is preloaded.
client_gpu_library = shared_library(
  'gpu',
  'programs/gpu.c',
  dependencies: hip_dependency,
  override_options: ['b_sanitize=none'],
)

executable('openmp', 'programs/openmp.c', link_with: client_gpu_library, dependencies: dependency('openmp'))
