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

# ENVIRONMENT

*NO\_COLOR*
	If it is set and not empty, headings are not bold, even on a terminal.

The commands also read the settings in *libvisshim*(7).

# EXIT STATUS

Bad usage, or a failed write to standard output, gives 125 in *run* and *env*, and 2 elsewhere. Each
command's page has the rest.

# SEE ALSO

*libvisshim*(7), *visshim-findings*(7)
