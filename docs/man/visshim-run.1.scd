visshim-run(1)

# NAME

visshim-run - run a command with the shim, inside an allocation

# SYNOPSIS

*visshim run* [_option_...] *--* _command_ [_argument_...]

# DESCRIPTION

Writes the mask, adds the shim to LD\_PRELOAD beside what is there, records the mask in force as the
_allocation_, and becomes _command_. The pid, signals, streams and exit status are the command's
own, so it can be a container's entrypoint.

Inside the allocation, the program and its children may narrow the mask and widen it again. One that
removes the mask gets the allocation, and one that reaches outside it is refused. The record is void
on another host, or in another scheduler job or step. It prevents accidents and is no security
boundary; cgroups are.

The runtime is asked, in a child process, only for *--expect*, *--wait* and *--isolate*, and before it refuses a
mask that may reach only for devices that do not exist.

# OPTIONS

*--visible* _list_
	Show only these physical devices, such as 4,6 or 0-3. The list goes into the vendor's own
	variables, and gives way to any that a launcher narrows later.

*--device* _device_
	The device of a thread that selects none: *auto*, a logical index, *rank*, *follow* or *off*.
	See VISSHIM\_DEVICE in *libvisshim*(7).

*--vendor* _vendor_
	Whose variables to write, where detection cannot tell. It sets VISSHIM\_VENDOR.

*--mode* _mode_
	How to treat a faulty mask: *enforce*, *strict*, *warn* or *off*. See VISSHIM\_MODE in
	*libvisshim*(7).

*--expect* _n_
	Fail unless exactly _n_ devices are visible.

*--wait* _seconds_
	Wait this long for the _n_ devices, or for any.

*--relative*
	A mask that is set later counts within the allocation: in 4,5,6,7, the mask 0,1 means 4 and 5.
	It is not for launchers that hand out physical numbers, such as Ray. See VISSHIM\_MASKS in
	*libvisshim*(7).

*--refusal* _action_
	With *fail*, the calls of a refused process fail. With *exit*, it ends with status 123. See
	VISSHIM\_REFUSAL in *libvisshim*(7).

*--ray*
	Set the flags that stop Ray from rewriting the mask of its workers.

*--isolate*
	Hide the nodes of the other devices in a mount namespace, so that the mask holds for programs
	that the shim cannot reach. Inside, the devices and the masks count from 0. Nothing runs unless
	the runtime then shows the job's devices and no others. It works for AMD, Intel and NVIDIA, and
	not with *--device rank*, MIG or MPS. Without root it needs user namespaces, and setuid programs
	gain no rights.

# EXIT STATUS

That of _command_, or:

*121*
	The runtime is broken, hangs or crashes.

*122*
	The count of devices is wrong.

*123*
	The mask is invalid, outside the allocation, or faulty under *--mode strict*.

*125*
	Bad usage, no way to tell the vendor, a shim that cannot be preloaded, or *--isolate* cannot
	hold.

*126*
	_command_ cannot be run.

*127*
	_command_ is not found.

# EXAMPLES

```
visshim run --visible 4,6 -- python train.py
visshim run --isolate --visible 4,6 -- ./static-solver
mpirun -n 4 visshim run --device rank -- ./solver
```

# SEE ALSO

*visshim*(1), *visshim-env*(1), *libvisshim*(7)
