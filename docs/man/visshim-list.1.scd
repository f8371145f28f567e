visshim-list(1)

# NAME

visshim-list - list the devices that a program would see

# SYNOPSIS

*visshim list* [_option_...]

# DESCRIPTION

Lists the devices that a program would see with the shim. LOGICAL is a device's number in the program,
and PHYSICAL is its number on the machine. The name, PCI address and UUID follow, if the runtime gives
them. With no device it prints nothing. Findings go to standard error.

# OPTIONS

*--vendor* _vendor_
	Use this vendor, such as amd, and do not detect it.

*--timeout* _seconds_
	Wait this long for each answer of the runtime. The default is 30.

*--brief*
	Print one line: the host, the local rank, the CPUs that the process may run on, and each device
	with its physical index and PCI address. The line is written at once, so the lines of several
	ranks do not mix.

	A device is *near* if all of those CPUs are on its NUMA node, *far* if none is, and otherwise
	*partly near*. *distance unknown* means that the runtime gives no address, or the kernel no NUMA
	node. *default* marks the device that *--device* has chosen among several.

*--json*
	Print one object with *vendor*, *devices* and *findings*. A device has *logical*, *physical*
	(-1 if it cannot be known), *name*, *pci\_address* and *uuid* (null if the runtime gives none).

# EXIT STATUS

0 if the list is complete, even if it is empty. 2 if the runtime does not work, a device cannot be read
or the mask is refused. Nothing is then printed on standard output.

# EXAMPLES

```
$ srun -n 2 visshim run --visible closest -- visshim list --brief | sort
node7 rank 000: cpus 1-7; physical 4 (0000:d1:00.0, near)
node7 rank 001: cpus 17-23; physical 2 (0000:c9:00.0, near)
```

# SEE ALSO

*visshim*(1), *visshim-doctor*(1)
