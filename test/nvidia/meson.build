subdir('standin')
subdir('job')
subdir('hardware')
