public_includes = include_directories('../../include')

# The command links this too. The version script alone decides what the library exports.
api_objects = static_library(
  'visshim-api-objects',
  'child_variables.c',
  'devices.c',
  'mask_handle.c',
  'platform.c',
  'preload.c',
  'redirect.c',
  'session.c',
  'state.c',
  'vendors.c',
  include_directories: public_includes,
  dependencies: [probe_dependency, dependency('threads')],
  pic: true,
)
api_static_dependency = declare_dependency(
  link_with: api_objects,
  include_directories: public_includes,
)

if not get_option('api')
  api_dependency = disabler()
  subdir_done()
endif

api_library = shared_library(
  'visshim-api',
  link_whole: api_objects,
  # Not unloaded, since a runtime may point into it, and starts only once.
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'visshim.map',
    '-Wl,--gc-sections',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'visshim.map',
  version: meson.project_version(),
  soversion: '0',
  install: not get_option('wheel'),
)
api_dependency = declare_dependency(link_with: api_library, include_directories: public_includes)

if get_option('wheel')
  subdir_done()
endif

install_headers('../../include/visshim.h')
import('pkgconfig').generate(
  name: 'visshim',
  description: 'One interface to every accelerator vendor, under the visibility mask',
  libraries: ['-L${libdir}', '-lvisshim-api'],
)
