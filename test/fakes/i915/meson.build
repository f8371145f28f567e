# It stands for the kernel, so it is not sanitized, and defines both open and open64 itself.
drm_headers = dependency('libdrm', required: false, disabler: true)
shared_library(
  'simi915',
  'driver.c',
  'nodes.c',
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  dependencies: [
    drm_headers.partial_dependency(compile_args: true),
    dependency('dl'),
  ],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
)
