python = import('python').find_installation(
  pure: true,
  required: get_option('python').require(get_option('api'),
                                         error_message: 'the Python package needs -Dapi=true'),
)
if python.found()
  subdir('visshim')
endif
