visshim-inspect(1)

# NAME

visshim-inspect - say which runtime a program or library uses

# SYNOPSIS

*visshim inspect* [_option_...] _file_

# DESCRIPTION

Reads an ELF program or library, and the libraries that it needs, without running anything. It says
which runtime the file is, needs or names, whether cudart is linked statically, and which variable
applies. A _file_ with no slash that is not in the current directory is sought in PATH.

It reports *not-hooked* for whatever would keep the shim out: a static program; setuid, setgid or
file capabilities that would raise your privileges; another architecture or libc; a runtime that is part of the program; a library
with no load callback.

It reports *mask-bypassed* for a file that is linked to HSA and not to HIP.

It cannot see a plugin or a Python module that the program loads later, so inspect that file too.

# OPTIONS

*--json*
	Print one object with *file*, *kind*, *architecture*, *libc*, *runtimes*, *static\_cudart*,
	*missing\_libraries*, *hookable* and *findings*. A runtime has *api*, *vendor*, *variable*,
	*relation* (is, needs, embeds or names) and *path* (null if it was not found).

# EXIT STATUS

0 if the shim can hook the file, 1 if something is in its way, 2 if the file cannot be read, is not
ELF, is cut short or has no section table.

# SEE ALSO

*visshim*(1), *visshim-findings*(7), *ld.so*(8)
