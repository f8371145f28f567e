visshim-doctor(1)

# NAME

visshim-doctor - explain which devices a program would see, and why

# SYNOPSIS

*visshim doctor* [_option_...] [_file_ | _pid_]

# DESCRIPTION

Gives its verdict in one sentence. Then it shows the vendor and how it was detected, each layer that
limits the devices, the devices that a program would see with the shim, what it would see without
the shim where that differs, and a fix for each fault.

An argument that is all digits is the same as *--pid*. Any other is the same as *--env-file*.

The runtime is asked in a child process, up to three times: under the mask that the shim would give
it, under no mask, and under the variables as typed. It is only asked to count and describe its
devices. Their UUIDs and PCI addresses give each one's true physical index, so a runtime that ignores
the order of a mask is a finding, as is one that hangs or crashes.

In a Jupyter notebook, *!visshim doctor* names the kernel's process. It reports *late-mask* if it can
see that the kernel had started the runtime before the mask was set. It can see that if the kernel has
the shim, or if AMD's or Intel's driver shows the kernel on another device. Otherwise a note says that
it cannot know.

# OPTIONS

*--vendor* _vendor_
	Skip detection and use this vendor.

*--assume* _vendor_:_n_
	Answer for a machine that has _n_ devices and a runtime that obeys its variables. No runtime is
	loaded, so it cannot resolve UUIDs, and does not say what a program would see without the shim.

*--env-file* _file_
	Check the masks that _file_ sets, or standard input if it is -. It is never executed. See
	*FILES*.

*--format* _format_
	Read the file as *sh*, *env*, *systemd*, *dockerfile*, *yaml* or *json*, where its name and its
	first line do not tell.

*--pid* _pid_
	Examine a running process. With the shim, it tells its mask in force, who initialised its
	runtime, the devices that it has used, the threads bound and every finding so far. Without, only
	the environment that it started with is known. A device that another job or user is on too is a
	finding, and a note says if some processes could not be read.
	Nothing is loaded from that process, so for one in a container that has no record, run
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
files, shell and batch scripts, systemd units, Dockerfiles, Compose files, Kubernetes manifests,
VS Code's launch.json, and any other YAML or JSON. The format comes from *--format*, the file's name or
its first line. Python files, Makefiles and scripts in other languages are refused. The text is UTF-8, or
UTF-16 with a byte order mark. No file that this one names is opened.

Each command gets a verdict from the environment that it gets. Commands that get their masks from the
same lines share one. Tools that use no device, such as *cp*, *module* and *nvidia-smi*, get none.
Where the file gives a container a number of devices, the answer is for a machine with that many. A job
that asks Slurm, PBS, LSF or Grid Engine for GPUs gets those that the scheduler chooses.

Each finding gives its line, and a fix in the file's own syntax. In every format it reports a wrong mask,
and a line that a later one overrides. It also reports:

- In shell scripts: a mask that is set after the command, as its argument, for another command, or without *export*; one that *sudo*, *ssh*, *env -i*, *docker run* or *--cleanenv* drops; Windows line ends.
- In batch scripts: a mask that overwrites the scheduler's; $SLURM\_LOCALID before *srun*.
- In env files: quotes, a comment or a $ that Docker would keep.
- In systemd units: a blank outside quotes; a bad escape; the wrong section.
- In Dockerfiles: a mask that is only an ARG, or is exported in a RUN.
- In Compose files and Kubernetes manifests: a number that YAML changes; the host's numbers in a container; a device that the host lacks.
- In launch.json: a value that is not a string.

In a script, these are followed:

- assignments, *export*, *unset*, *declare*, *set -a* and the script's own variables;
- lists, pipelines, subshells, *eval* of known text, *sh -c* and here-documents for a shell;
- *env*, *sudo*, *ssh*, *docker run*, *podman run*, *apptainer*, *singularity*, *srun* and *mpirun*, with their options for variables;
- *exec*, *nohup*, *nice*, *time*, *timeout*, *taskset*, *numactl*, *conda run* and the like, which pass the environment on.

Within a branch, a loop or a function, commands get their verdicts as usual. After it, what it has set
is unknown. Nothing is read after an *exit* that is outside any block. In the other formats, stages,
ARG, anchors, merges, *extends*, and ConfigMaps in the same file are followed.

The report says "Not fully checked", names the line and lists no devices in these cases:

- A value is unknown, as $1 is. A default, as in ${GPU:-0}, is checked, but is unknown too.
- A line may set any variable, as *source*, *EnvironmentFile=* and *env\_file* do, and the masks are not all set again after it.
- A setting may drop the mask or change the devices, as *SLURM\_EXPORT\_ENV*, *PrivateDevices=* and *unset* in a job do.
- A line seems to set a mask and is not understood. It is also named on standard error, and the exit status is not 0.

It is taken on trust that no mask is inherited from the shell or from a base image, that *sudo* resets
the environment as it does by default, and that *module*, *conda*, *spack* and *activate* set no mask.
A program or script that the file starts is assumed not to change its own mask.

A fix is one or more steps, joined by semicolons. A step that names no other place replaces the setting
or the command on the finding's line. A new variable begins with "add:", or with *export* in a script.

A file is refused if it is over 16 MiB, is nested more than 64 levels deep, has more than 4,096
environments or 256 masks and settings in one, has more than 64 %TAG directives, or takes more than
64 MiB for its words, variables, YAML or JSON values, aliases, substitutions and the copies for each
environment.

With *--json*, each finding also has *file* and *line*, unless the output of *env* or its kin was
piped in. These keys appear only where they apply:

*commands*
	A list with the *name* and *line* of each command that the verdict is for.

*scheduled*
	True if a scheduler chooses the devices. *devices* is then null.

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
visshim doctor --assume nvidia:8 compose.yaml
```

This is a Slurm job that was given GPUs 2 and 3:

```
$ ROCR_VISIBLE_DEVICES=2,3 CUDA_VISIBLE_DEVICES=2,3 visshim doctor
A program would see no device. With the shim, it would see 2 devices (physical
2,3). See the finding below.

Vendor        amd (/dev/kfd exists)
Runtime       has 8 devices when no mask is set
              /lib/x86_64-linux-gnu/libamdhip64.so
Shim          not preloaded; mode enforce

What limits the devices
  nodes       8 of 8 /dev/dri/renderD* can be opened
  lower mask  ROCR_VISIBLE_DEVICES="2,3"
  mask        CUDA_VISIBLE_DEVICES="2,3"; the shim gives the runtime "0,1"

Devices with the shim
  LOGICAL  PHYSICAL  NAME           PCI ADDRESS   UUID
  0        2         Simulated GPU  0000:12:00.0  GPU-1212121212121212
  1        3         Simulated GPU  0000:13:00.0  GPU-1313131313131313

Devices now, without the shim
  no device

Findings
  double-mask
    CUDA_VISIBLE_DEVICES="2,3" repeats numbers from ROCR_VISIBLE_DEVICES="2,3".
    The runtime applies ROCR_VISIBLE_DEVICES first and numbers those devices
    from 0, so some are lost or moved. Once preloaded, visshim reads
    CUDA_VISIBLE_DEVICES as "0,1"
    Fix:  export CUDA_VISIBLE_DEVICES=0,1

For more: visshim doctor --explain double-mask
```

# SEE ALSO

*visshim*(1), *visshim-ps*(1), *visshim-findings*(7)
