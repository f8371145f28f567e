project(
  'visshim',
  'c',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DVISSHIM_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', '-Wformat-security'),
  language: 'c',
)

subdir('src')
subdir('docs/man')
if get_option('tests')
  subdir('test')
  subdir('tools/hardware')
  subdir('tools/benchmark')
endif
