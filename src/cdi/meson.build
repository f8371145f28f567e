# The Container Device Interface spec. It mounts the command too, and names the host's own paths.
if get_option('wheel') or not is_variable('visshim_program')
  subdir_done()
endif

prefix = get_option('prefix')
configure_file(
  input: 'visshim.json.in',
  output: 'visshim.json',
  configuration: {
    'BINDIR': prefix / get_option('bindir'),
    'LIBDIR': prefix / get_option('libdir'),
    'DATADIR': prefix / get_option('datadir'),
  },
  install_dir: get_option('datadir') / 'visshim',
)
install_data('ld.so.preload', install_dir: get_option('datadir') / 'visshim')
