source_includes = include_directories('.')

subdir('util')
subdir('elf')
subdir('registry')
subdir('core')

# The shim is loaded into musl programs too, so what goes into it may use none of glibc's
# checking functions.
guest_arguments = [
  '-U_FORTIFY_SOURCE',
  '-fno-stack-protector',
  '-ffunction-sections',
  '-fdata-sections',
]
# A hardened process refuses a library, or turns its protection off, unless every part is marked.
# libgcc's atomics may not be.
guest_arguments += cc.get_supported_arguments(
  {
    'x86_64': ['-fcf-protection=return'],
    'aarch64': ['-mbranch-protection=standard', '-mno-outline-atomics'],
  }.get(host_machine.cpu_family(), []),
)

core_library = static_library(
  'visshim-core',
  util_sources,
  elf_sources,
  registry_sources,
  core_sources,
  c_args: guest_arguments,
  include_directories: source_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dependency = declare_dependency(link_with: core_library, include_directories: source_includes)

subdir('shim')
subdir('probe')
subdir('api')
subdir('cli')
subdir('cdi')
subdir('python')

# The loader finds a bare LD_PRELOAD=libvisshim.so only through its cache. An installation into a
# private folder or a staging tree is no reason to rewrite that.
if (get_option('prefix') / get_option('libdir')).startswith('/usr/') and not get_option('wheel')
  meson.add_install_script(
    '/bin/sh',
    '-c',
    '[ -n "$DESTDIR" ] || PATH=$PATH:/usr/sbin:/sbin ldconfig || true',
  )
endif
