subdir('standin')
subdir('job')
