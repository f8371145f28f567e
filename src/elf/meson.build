elf_sources = files('link_map.c', 'loaded.c', 'object.c', 'object_file.c', 'patch.c')
