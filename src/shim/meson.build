add_languages('c', native: true)
signs = custom_target(
  output: 'signs.inc',
  command: executable(
    'write-signs',
    'write_signs.c',
    registry_sources,
    include_directories: source_includes,
    native: true,
    override_options: ['optimization=0', 'debug=false', 'b_sanitize=none'],
  ),
  capture: true,
)

shim_library = shared_library(
  'visshim',
  'adopt.c',
  'bind.c',
  'call.c',
  'device.c',
  'environ.c',
  'glance.c',
  'hook.c',
  'library.c',
  'lookup.c',
  'notice.c',
  'object.c',
  'patch.c',
  'process.c',
  'report.c',
  'resident.c',
  'route.c',
  'runtime.c',
  'scan.c',
  'sign.c',
  'stubs_' + host_machine.cpu_family() + '.S',
  'supervise.c',
  'thread.c',
  'view.c',
  signs,
  registry_sources,
  # The stubs find a thread's cells at one offset from the thread pointer.
  c_args: [guest_arguments, '-ftls-model=initial-exec', '-DREGISTRY_FOR_SHIM'],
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
  ],
  link_depends: 'exports.map',
  install: true,
  # An installer may put a wheel's parts anywhere, but keeps its scripts together.
  install_dir: get_option(get_option('wheel') ? 'bindir' : 'libdir'),
)
