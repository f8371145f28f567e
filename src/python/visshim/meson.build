package_files = ['__init__.py', '_api.py', '_platform.py', 'py.typed']
package_directory = python.get_install_dir(subdir: 'visshim')

# Under /usr/local on Debian, meson 1.0 chooses a directory that Python does not search.
if not get_option('wheel') and get_option('python.purelibdir') == ''
  own_paths = run_command(
    python, '-c', 'from sysconfig import get_path as p; print(p("data")); print(p("purelib"))',
    check: true,
  ).stdout().split('\n')
  if own_paths[0] == get_option('prefix')
    package_directory = own_paths[1] / 'visshim'
  endif
endif

install_data(package_files, install_dir: package_directory, install_tag: 'python-runtime')

# With these copies, the package can be imported from the build tree.
foreach file : package_files
  import('fs').copyfile(file)
endforeach

if get_option('wheel')
  # A wheel cannot hold a link, so the library itself takes the name that is loaded.
  custom_target(
    output: 'libvisshim-api.so.0',
    input: api_library,
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: package_directory,
  )
else
  # The library's directory need not be one that the loader searches.
  configure_file(
    input: 'installed-in.txt.in',
    output: 'installed-in.txt',
    configuration: {
      'PACKAGE': get_option('prefix') / package_directory,
      'LIBRARY': get_option('prefix') / get_option('libdir'),
    },
    install_dir: package_directory,
  )
endif
