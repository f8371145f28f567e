visshim-ps(1)

# NAME

visshim-ps - show which process is on which device

# SYNOPSIS

*visshim ps* [*--json*] [_pid_...]

# DESCRIPTION

Shows one line for each process that uses an accelerator: its pid, user, job, command and vendor, the
source of the answer, its visible and used devices, and its findings. A ? is a value that is not
known. Then it names each device that two jobs or users share, matched by PCI address. What it could
not read goes to standard error. It starts no runtime, and neither stops nor traces a process.

A user sees their own processes. Root on the host sees all, and those in containers too. With a _pid_,
it shows that process alone, and the devices that it shares with any other.

The source is one of these:

*shim*
	The record that the shim keeps in the process. A device counts as used from its first use on.

*kernel*
	The driver. It tells the devices in use on AMD and Intel, and the visible ones on NVIDIA.

*environment*
	Only the mask that the process started with, which it may have changed since.

# OPTIONS

*--json*
	Print one object with *processes*, *overlaps* and *notes*. A process has *pid*, *user*, *job*,
	*command*, *vendor*, *source*, *visible*, *used*, *used\_pci\_addresses* and *findings*. An
	overlap has *vendor*, *physical*, *pci\_address* and *pids*. What is not known is null, be it a
	list or one index in it.

# EXIT STATUS

0 if no device is shared, 1 if one is, 2 if it could not do its job.

# SEE ALSO

*visshim*(1), *visshim-doctor*(1)
