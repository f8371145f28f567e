elf_sources = files('file.c', 'link_map.c', 'loaded.c', 'object.c', 'patch.c')
