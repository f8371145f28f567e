machine_source = files('machine/machine.c')

subdir('cuda')
subdir('sim')
subdir('standins')
