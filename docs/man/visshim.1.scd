visshim(1)

# NAME

visshim - make an accelerator visibility mask hold, and explain a wrong one

# SYNOPSIS

*visshim* _command_ [_option_...]

# DESCRIPTION

A _mask_ is a vendor's own variable, such as CUDA\_VISIBLE\_DEVICES, that lists the devices which a
process may see. A _physical_ index is a device's number under no mask, and a _logical_ index is its
number in the process. Under the mask 4,6, physical 4 and 6 are logical 0 and 1.

The shim, *libvisshim*(7), makes the mask hold inside a process. These commands start a program
under it and diagnose a mask. They decide by the same code as the shim.

# COMMANDS

*visshim-run*(1)
	Run a command with the shim, inside an allocation.

*visshim-env*(1)
	Print the variables that *run* would set.

*visshim-doctor*(1)
	Explain which devices a program would see, and why.

*visshim-list*(1)
	List the visible devices.

*visshim-ps*(1)
	Show which process is on which device.

*visshim-inspect*(1)
	Say which runtime a program or library uses, without running it.

*visshim-platform*(1)
	Print what PyTorch and Ray call this accelerator.

# OPTIONS

Every command takes these too. An option's value follows it after a blank or an equals sign. Options
cannot be abbreviated, and vendor names match in any letter case.

*--help*
	Print a summary with examples.

*--version*
	Print the version.

# DETECTION

The commands and the C API take the first of these that applies:

. VISSHIM\_VENDOR.
. A vendor whose device nodes exist and whose runtime is loaded.
. A vendor whose device nodes exist.
. A runtime that is loaded, under any file name.
. A runtime in LD\_LIBRARY\_PATH.
. A runtime in the loader's cache, a system directory or the vendor's usual root.

In a tie, a vendor whose mask is set wins. Detection loads no library. *visshim-platform*(1) and
Python stop after step 3 and answer cpu, because a toolkit is installed on many a CPU node, and they
may not start it to ask for devices.

A processor's built-in graphics have AMD's or Intel's nodes too. So a machine with another vendor's
card is that vendor's if it has only one AMD GPU, or no HIP, unless HIP\_VISIBLE\_DEVICES is set.
Intel is named only if libze\_intel\_gpu.so.1 is installed, and gives way to any other vendor with
devices, unless Intel's mask alone is set.

The shim knows a runtime by the functions that it defines. Where several vendors offer the same ones,
the first of these decides: VISSHIM\_VENDOR; a vendor's mark in the library's path, soname or needs;
the device nodes; such a mark in another loaded library; the toolkit's variable, such as DTKROOT.
Otherwise CUDA is NVIDIA's and HIP is AMD's.

# ENVIRONMENT

*NO\_COLOR*
	If it is set and not empty, headings are not bold, even on a terminal.

The commands also read the settings in *libvisshim*(7).

# EXIT STATUS

Bad usage, or a failed write to standard output, gives 125 in *run* and *env*, and 2 elsewhere. Each
command's page has the rest.

# SEE ALSO

*libvisshim*(7), *visshim-findings*(7)
