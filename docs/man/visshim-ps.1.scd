visshim-ps(1)

# NAME

visshim-ps - show which process is on which device

# SYNOPSIS

*visshim ps* [*--json*] [_pid_...]

*visshim ps --devices* [*--vendor* _vendor_] [*--json*]

# DESCRIPTION

Shows one line for each process that uses an accelerator: its pid, user, job, command and vendor, the
source of the answer, its visible and used devices, and its findings. A ? is a value that is not
known. Then it names each device that two jobs or users share, matched by PCI address. What it could
not read goes to standard error. It starts no runtime, and neither stops nor traces a process.

A user sees their own processes. Root on the host sees all, and those in containers too. With a _pid_,
it shows that process alone, and the devices that it shares with any other. The job comes from
Slurm's cgroup, or else from the variable of Slurm, PBS, LSF or Flux. From Slurm 26.05 a cgroup is
named by the job's SLUID, which is shown if no process of the job has its number.

On AMD and NVIDIA, indices are those of the machine as *ps* sees it, even for a process in a container
or under *--isolate*. On NVIDIA they are nvidia-smi's. For other vendors they are the process's own.

The partitions of an AMD card, and the MIG slices of an NVIDIA card, are devices of their own. Where it
is not known which part a process has, there is a note and no overlap.

The source is one of these:

*shim*
	The record that the shim keeps in the process. A device counts as used once a call has opened
	it, and stays so. On HIP that is an allocation, a stream, a module, a launch or a wait. On CUDA it
	is any call that creates or needs a context. Elsewhere it is any call that needs the thread's
	device. Only HIP and CUDA are asked for PCI addresses, so for other vendors one index in two
	containers gives a note and no overlap.

*kernel*
	The driver. It tells the devices in use on AMD and Intel, and the visible ones on NVIDIA. Such a
	process is found by the nodes that it has open. To be quick, *ps* passes over those with one
	thread, unless you name the _pid_.

	A runtime may put some memory on every GPU as it starts, and that is no use. An AMD GPU is used if
	the process has a queue or at least 4 MiB on it. An Intel GPU is used if an engine has run for the
	process. That is not known under the xe driver before Linux 6.11.

*environment*
	Only the mask that the process started with, which it may have changed since.

# OPTIONS

*--json*
	Print one object with *processes*, *overlaps* and *notes*. A process has *pid*, *user*, *job*,
	*command*, *vendor*, *source*, *visible*, *used*, *used\_pci\_addresses* and *findings*. An
	overlap has *vendor*, *physical*, *pci\_address* and *pids*. What is not known is null, be it a
	list or one index in it.

*--devices*
	Show one line for each device, in place of the processes. See *DEVICES*.

*--vendor* _vendor_
	With *--devices*, show this vendor's devices in place of those that are detected.

# DEVICES

*--devices* shows each device's state, its memory, and who has it: the user, the pid, since when, and
the command. Below are the jobs that wait, in order. The states are:

*held*
	A job of *visshim run --gpus* has it, even if that has not started its runtime yet. Any process on it
	that does not descend from the job's command is shown after the job.

*busy*
	Another compute process is on it. A display server does not count.

*free*
	Neither.

*unknown*
	No job holds it, and the driver cannot be asked about other processes.

On NVIDIA it asks NVML, which must have nvmlDeviceGetComputeRunningProcesses\_v3. On AMD it reads
amdkfd's files. Both tell every user about all processes, though inside a container without their names.
On Intel only root on the host can see all processes, so for others no device is *free*. For other
vendors, a device is *busy* if the shim's record in a process that you may read says so.

With *--json* it prints one object with *devices*, *waiting* and *notes*. A device has *vendor*,
*physical*, *pci\_address*, *name*, *state*, *memory\_used* and *memory\_total* in bytes, and *holders*.
A holder has *pid*, *user*, *command* and *since*, in UTC. A waiter also has *gpus*. What is not known
is null.

# THE RECORD

Once its runtime has started, a process keeps a memfd named visshim-record on descriptor 60 or the
next free one. Read it through /proc/PID/fd. It is closed on exec and in a forked child, which makes
its own if it calls the runtime. The shim writes only through a mapping, so a program may close or
replace the descriptor; the next change then makes a new record. There is none if the limit on open
files is 60 or less, or that on file size is under 128 KiB.

A seccomp filter may forbid *memfd\_create*(2). So under any filter, as in Docker, the record is a
read-only file of 128 KiB in /dev/shm that has no name. Its link reads /dev/shm/#_inode_ (deleted).

A record is the process's own word, and no proof against a user who lies. Read a fix that another
user's process suggests before you run it.

The file has two slots of 64 KiB, which are written in turn. A slot begins with the line
*visshim-record 1* _length_ _checksum_. The 1 is the version. The length and the 32-bit FNV-1a hash
of the lines that follow have 8 hexadecimal digits each. Of the slots whose hash is right, take the
one with the higher serial number.

Fields are parted by tabs, and an empty one is not known. % and bytes that are not printable ASCII
are written as in %1b. Skip lines and trailing fields that you do not know: the version changes only
if an existing field changes its meaning.

*process*
	Serial number; pid in its own namespace; job. Ignore a record with another pid.

*runtime*
	Vendor; native, translated, refused or broken; the mask in force; 1 if uses can be seen. The next
	five kinds belong to it.

*initialiser*
	Function; the file that called it.

*device*
	Logical index; physical index; PCI address; the name of a MIG slice.

*use*
	Logical index; the first function that used it; the file that called it.

*thread*
	Thread id; the logical index that the shim first bound it to. The first 16 are listed.

*variable*
	NAME=value of a mask or a setting, when the runtime started.

*finding*
	Code; 1 if it refuses; message; fix.

*partial*
	No fields. Lines that had no room were left out.

# EXIT STATUS

0 if no device is shared, 1 if one is, 2 if it could not do its job. With *--devices*, 0 or 2.

# EXAMPLES

Job 4711 was given GPUs 2 and 3, and wrote 0,1 over its mask:

```
$ visshim ps
PID   USER  JOB   COMMAND  VENDOR  SOURCE  VISIBLE  USED  FINDINGS
4242  root  4700  hip-job  amd     shim    0,1      1     -
4300  root  4711  hip-job  amd     shim    0,1      1     mask-widened

amd device 1 (0000:11:00.0) is shared by 4242 (root, job 4700), 4300 (root, job 4711)
```

On a shared server:

```
$ visshim ps --devices
VENDOR  DEVICE  NAME                STATE  MEMORY           WHO
amd     0       AMD Instinct MI210  held   41210/65520 MiB  ada, pid 4242, since 2026-12-31 08:00: python train.py
amd     1       AMD Instinct MI210  busy   9120/65520 MiB   bob, pid 977, since 2026-12-29 17:41: python -m ipykernel
amd     2       AMD Instinct MI210  free   11/65520 MiB     -
```

# SEE ALSO

*visshim*(1), *visshim-doctor*(1), *visshim-run*(1)
