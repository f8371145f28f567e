# Both are preloaded into programs that no sanitizer built.
shared_library(
  'haste',
  'haste.c',
  link_args: '-Wl,-soname,libamd_comgr.so.2',
  override_options: ['b_sanitize=none'],
)
shared_module('leaky-repair', 'leaky_repair.c', override_options: ['b_sanitize=none'])
