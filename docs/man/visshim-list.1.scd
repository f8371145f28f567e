visshim-list(1)

# NAME

visshim-list - list the visible devices

# SYNOPSIS

*visshim list* [_option_...]

# DESCRIPTION

Lists the devices that a program would see with the shim, in logical order: the logical and physical
index, name, PCI address and UUID. A column that the runtime cannot fill is left out. With no device
it prints nothing. Findings go to standard error.

# OPTIONS

*--vendor* _vendor_
	Skip detection and use this vendor.

*--timeout* _seconds_
	Wait this long for each answer of the runtime. The default is 30.

*--json*
	Print one object with *vendor*, *devices* and *findings*. A device has *logical*, *physical*
	(-1 if it cannot be known), *name*, *pci\_address* and *uuid* (null if the runtime gives none).

# EXIT STATUS

0 if the list is complete, even if it is empty. 2, with nothing on standard output, if the runtime
is broken, a device cannot be read or the mask is refused.

# SEE ALSO

*visshim*(1), *visshim-doctor*(1)
