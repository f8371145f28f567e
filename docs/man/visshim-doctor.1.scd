visshim-doctor(1)

# NAME

visshim-doctor - explain which devices a program would see, and why

# SYNOPSIS

*visshim doctor* [_option_...]

# DESCRIPTION

Gives its verdict in one sentence. Then it shows the vendor and how it was detected, each layer that
narrows the devices, the devices that a program would see with the shim, what it would see without
the shim where that differs, and a fix for each fault.

The runtime is asked in a child process, up to three times: under the mask that the shim would give
it, under no mask, and under the variables as typed. It is only asked to count and describe its
devices. Their UUIDs and PCI addresses give each one's true physical index, so a runtime that ignores
the order of a mask is a finding, as is one that hangs or crashes.

# OPTIONS

*--vendor* _vendor_
	Skip detection and use this vendor.

*--assume* _vendor_:_n_
	Answer for a machine that has _n_ devices and a runtime that obeys its variables. No runtime is
	loaded, so it cannot resolve UUIDs, and does not say what a program would see without the shim.

*--env-file* _file_
	Check the masks that _file_ sets, or standard input if it is -. It is never executed. See
	*FILES*.

*--pid* _pid_
	Examine a running process. With the shim, it tells its mask in force, who initialised its
	runtime, the devices that it has used, the threads bound and every finding so far. Without, only
	the environment that it started with is known. A device that another job or user is on too is a
	finding. Nothing is loaded from that process, so for one in a container that has no record, run
	*doctor* inside it or add *--assume*.

*--timeout* _seconds_
	Wait this long for each answer of the runtime. The default is 30.

*--json*
	Print one object. It has *vendor*, *detected\_by*, *process*, *record*, *runtime*, *shim*, *layers*,
	*devices* (as in *visshim-list*(1)), *chosen\_device*, *without\_shim*, *notes* and *findings*,
	each of which has *code*, *message*, *fix* and *refuses*. *record* is null, or has the *job* and
	the *runtimes* of a process, each with *vendor*, *mask*, *initialised\_by*, *used* and
	*threads\_bound*. The *state* of *runtime* is ok, no-device, missing, broken, hung or crashed.

*--explain* _code_
	Print the documentation of a finding, as in *visshim-findings*(7).

# FILES

*--env-file* reads the output of *env*, *env -0*, *export -p* and *visshim env*, dotenv and Docker env
files, shell and batch scripts, systemd units, Dockerfiles, Compose files, Kubernetes manifests and
VS Code's launch.json, and any other YAML or JSON, in UTF-8 or UTF-16. It tells the format from the content and the
name, and opens no file that this one names. Each finding gives the file and line, and its fix is
in that file's syntax. Where the file gives a container a number of devices, the answer is for a
machine with that many.

In a script it follows *export*, *unset*, the script's own variables, assignments before a command,
*env*, *--export* of Slurm, *docker run -e*, *bash -c* and here-documents. Each branch is checked, and
a command before && is taken to succeed unless it is a test. In the other formats it follows stages,
ARG, anchors, merges, *extends*, and ConfigMaps in the same file. A default, as in ${GPU:-0}, is
checked with a note. The variables of a base image or a scheduler cannot be seen.

A value that the file does not tell is said to be unknown, and the rest is checked. A line that may
set a mask and is not understood is named on standard error, and the exit status is then not 0. In
both cases the report says "Not fully checked".

A file is refused if it is over 16 MiB, is nested more than 64 levels deep, has more than 4,096
environments or 256 masks and settings in one, has more than 1,000,000 YAML or JSON values with its
aliases expanded, has more than 64 %TAG directives, or grows by more than 64 MiB through aliases,
substitutions and the copies for each environment.

With *--json*, each finding also has *file* and *line*, unless the output of *env* or its kin was
piped in. These keys appear only where they apply:

*unknown*
	A list with the *variable*, *line* and *reason* of each unknown value. If the devices depend on
	one, *devices* is null.

*unread*
	A list with the *line* and *reason* of the first eight lines that were not understood.

*environments*
	For a file with several commands, stages, services, containers or configurations: the usual
	object for each, with its *name* and *line*. Beside it are only *file*, *format*, *unread* and
	the *findings* of them all.

# EXIT STATUS

0 with no finding, 1 with findings, 2 if it could not do its job.

# EXAMPLES

```
HIP_VISIBLE_DEVICES=0-3 visshim doctor
srun env | visshim doctor --assume amd:8 --env-file -
visshim doctor --assume nvidia:8 --env-file compose.yaml
```

# SEE ALSO

*visshim*(1), *visshim-ps*(1), *visshim-findings*(7)
