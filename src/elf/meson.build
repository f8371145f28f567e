elf_sources = files('link_map.c', 'loaded.c', 'object.c', 'patch.c')
