visshim-platform(1)

# NAME

visshim-platform - print what PyTorch and Ray call this accelerator

# SYNOPSIS

*visshim platform* [_option_...]

# DESCRIPTION

Prints the attributes and the custom variables of Python's *visshim.current\_platform*, under the
same names. It starts no runtime. A machine with no accelerator is the platform *cpu*. A value that
nobody knows is shown as -, and is null in JSON.

# OPTIONS

*--vendor* _vendor_
	Show this vendor, or *cpu*, and skip detection.

*--all*
	Show every vendor.

*--json*
	Print an object with *vendor*, the attributes and *custom\_env\_vars*; with *--all*, an array of
	them.

# EXIT STATUS

0, or 2 for bad usage.

# SEE ALSO

*visshim*(1)
