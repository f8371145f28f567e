core_sources = []
subdir('mask')
subdir('record')
subdir('findings')
subdir('plan')
subdir('bind')
