subdir('cuda')
subdir('sim')
subdir('standins')
