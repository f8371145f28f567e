machine_source = files('machine/machine.c')

subdir('cuda')
subdir('i915')
subdir('sim')
subdir('standins')
