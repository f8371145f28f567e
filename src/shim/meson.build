# The unit tests link these too.
translate_sources = files('dispatch/translate.c', 'dispatch/translate_layout.c')

shim_library = shared_library(
  'visshim',
  'dispatch/call.c',
  'dispatch/intercept.c',
  'dispatch/lookup.c',
  'dispatch/route.c',
  'report/record_file.c',
  'report/report.c',
  'runtime/bind.c',
  'runtime/companion.c',
  'runtime/device.c',
  'runtime/environ.c',
  'runtime/explain.c',
  'runtime/hook.c',
  'runtime/library.c',
  'runtime/plan.c',
  'runtime/publish.c',
  'runtime/start.c',
  'runtime/thread.c',
  'runtime/uuids.c',
  'runtime/view.c',
  'startup/frameworks.c',
  'startup/getenv.c',
  'startup/got.c',
  'startup/install.c',
  'startup/libc.c',
  'startup/process.c',
  'startup/recognise.c',
  'startup/scan.c',
  'startup/startup_repair.c',
  'dispatch/entry_' + host_machine.cpu_family() + '.S',
  'runtime/stubs_' + host_machine.cpu_family() + '.S',
  translate_sources,
  # The stubs find a thread's cells at one offset from the thread pointer.
  c_args: [guest_arguments, '-ftls-model=initial-exec'],
  dependencies: core_dependency,
  gnu_symbol_visibility: 'hidden',
  # Most processes call few of the shim's imports, and binding them all would double its cost.
  # The C start files would bring four more.
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,--gc-sections',
    '-nostartfiles',
    # A second copy of the shim must see the first one's exports.
    cc.get_supported_link_arguments('-Wl,-Bno-symbolic'),
    '-Wl,-z,lazy,-z,nodelete',
    # Two mappings in place of four. gold cannot add to its own layout, and does without.
    '-Wl,-z,noseparate-code',
    cc.get_supported_link_arguments('-Wl,-T,' + meson.current_source_dir() / 'layout.ld'),
  ],
  link_depends: ['exports.map', 'layout.ld'],
  install: true,
  # An installer may put a wheel's parts anywhere, but keeps its scripts together.
  install_dir: get_option(get_option('wheel') ? 'bindir' : 'libdir'),
)
