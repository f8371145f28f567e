visshim-inspect(1)

# NAME

visshim-inspect - show which GPU runtime a program or library uses

# SYNOPSIS

*visshim inspect* [_option_...] _file_

# DESCRIPTION

Reads an ELF program or library, and the libraries that it needs. It runs nothing. It shows which GPU
runtime the file uses, whether cudart is linked statically, and which variable selects its devices. If
_file_ has no slash and is not in the current directory, it is looked up in PATH.

It reports *not-hooked* if the shim cannot work in the file. The causes are:

- The program is static.
- It is setuid or setgid, or has file capabilities, and so would raise your privileges.
- It is built for another architecture or another libc.
- The runtime is linked into the program. A static cudart is no problem.
- A library was linked with -nostartfiles or -Wl,-init, so the shim is not told when it is loaded.

It reports *mask-bypassed* for a file that links AMD's HSA library and not HIP, because
HIP\_VISIBLE\_DEVICES has no effect there.

It cannot see a plugin or a Python module that the program loads later. Inspect that file too.

# OPTIONS

*--json*
	Print one object with *file*, *kind*, *architecture*, *libc*, *runtimes*, *static\_cudart*,
	*missing\_libraries*, *hookable* and *findings*. A runtime has *api*, *vendor*, *variable*,
	*relation* (is, needs, embeds or names) and *path* (null if it was not found).

# EXIT STATUS

0 if the shim can work in the file, and 1 if it cannot. 2 if the file cannot be read, is not ELF, is cut
short or has no section table.

# SEE ALSO

*visshim*(1), *visshim-findings*(7), *ld.so*(8)
