# It stands for the kernel, so it is not sanitized, and defines both open and open64 itself.
sim_library = shared_library(
  'simgpu',
  'directories.c',
  'driver.c',
  'files.c',
  'libdrm.c',
  'memory.c',
  'queue.c',
  'settings.c',
  'topology.c',
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  include_directories: 'include',
  dependencies: [dependency('threads'), dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
)
sim_includes = include_directories('.')
