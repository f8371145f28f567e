visshim-doctor(1)

# NAME

visshim-doctor - explain which devices a program would see, and why

# SYNOPSIS

*visshim doctor* [_option_...]

# DESCRIPTION

Shows the vendor and how it was detected, each layer that narrows the devices, the devices that a
program would see with the shim, what it would see without the shim where that differs, and a fix
for each fault.

The runtime is asked in a child process, with and without the mask, so one that hangs, crashes or
ignores the order of a mask is a finding. It is only asked to count and describe its devices.

# OPTIONS

*--vendor* _vendor_
	Skip detection and use this vendor.

*--assume* _vendor_:_n_
	Answer for a machine that has _n_ devices and a runtime that obeys its variables. No runtime is
	loaded.

*--env-file* _file_
	Read the variables from _file_, or from standard input if it is -. It may hold the output of
	*env*, *env -0* or *export -p*, a Docker or dotenv file, or *export* and *unset* lines, in UTF-8
	or UTF-16, up to 16 MiB. It is never executed. A line that is not understood is named on
	standard error and skipped; if it is about a mask or a setting, that is an error.

*--pid* _pid_
	Examine a running process: the environment that it started with, the runtimes that it has
	mapped, and whether it has loaded the shim. Its later changes to the environment do not show.
	The devices are those of the runtime that *doctor* itself finds.

*--timeout* _seconds_
	Wait this long for each answer of the runtime. The default is 30.

*--json*
	Print one object. It has *vendor*, *detected\_by*, *process*, *runtime*, *shim*, *layers*,
	*devices* (as in *visshim-list*(1)), *chosen\_device*, *without\_shim*, *notes* and *findings*,
	each of which has *code*, *message*, *fix* and *refuses*.

*--explain* _code_
	Print the documentation of a finding, as in *visshim-findings*(7).

# EXIT STATUS

0 with no finding, 1 with findings, 2 if it could not do its job.

# EXAMPLES

```
HIP_VISIBLE_DEVICES=0-3 visshim doctor
srun env | visshim doctor --assume amd:8 --env-file -
```

# SEE ALSO

*visshim*(1), *visshim-findings*(7)
