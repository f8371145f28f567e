libvisshim(7)

# NAME

libvisshim - a preloaded library that makes an accelerator visibility mask hold

# SYNOPSIS

*LD\_PRELOAD=libvisshim.so* _program_ [_argument_...]

# DESCRIPTION

Before *main*, the shim repairs a mask whose meaning is certain, such as 0-3. When the program first
initialises a runtime, the shim undoes a list that Slurm wrote to both of AMD's layers, checks that
the runtime obeyed the mask, and renumbers the devices itself if it did not. It binds each thread
that has selected no device to the chosen one, where a runtime would use device 0.

A healthy program prints nothing. Each fault is one line on standard error, once per process, with a
code from *visshim-findings*(7). Where the shim _refuses_ a mask, it ends the process with status
123; see VISSHIM\_REFUSAL.

In a process that uses no runtime, it changes only the mask variables and its own.

# ENVIRONMENT

Letter case, surrounding blanks and quotes do not matter. The default is the first value given here.
An empty value means the default, and a bad one gets that with *bad-setting*. Settings are read at
the first runtime call, but the mode at start-up decides about repairs, and *off* there is final.

*VISSHIM\_MODE*
	*enforce* repairs what is certain, and says so. *warn* reports, but writes, binds and refuses
	nothing. *off* does nothing.

	*strict* repairs nothing. It refuses on any *mask-* finding but *mask-bypassed* and
	*mask-relative*, and on *alias-conflict*, *allocation-unchecked*, *double-mask*,
	*grant-exceeded*, *order-invalid*, *tile-dropped* and *wrong-variable*. It only reports a repair
	that a parent process has already made.

*VISSHIM\_DEVICE*
	The device of a thread that sets none. *auto* is the one device that the main thread has selected,
	or else the one that other threads have. A device guard selects nothing.
	A logical index is that device, for the main thread too. *rank* is the launcher's local rank,
	modulo the count; see *RANKS*. *follow* is the main thread's latest set-device, a guard's too.
	It is for programs that ask for their device, or try every device, before they settle on one.
	*off* binds no thread, unless the shim renumbers the devices: physical
	0 may then be hidden, so threads are bound to logical 0.

*VISSHIM\_RANKS\_PER\_GPU*
	With *VISSHIM\_DEVICE=rank*, how many neighbouring ranks share each device. The default is 1.

*VISSHIM\_MASKS*
	What the numbers in a mask mean inside the allocation of *visshim-run*(1). With *auto* they are
	physical, but a mask outside the allocation is counted within it where no number can be read
	both ways. With *physical* such a mask is refused. With *relative* every mask counts the
	allocation's devices from 0, and so does a nested *--visible*. An entry past its size is refused.
	The allocation's own list, and a UUID, still mean themselves.

	The real environment is not rewritten, so children read the mask alike.

*VISSHIM\_REFUSAL*
	With *exit*, the first call that counts or uses devices ends a refused process with status 123,
	without running exit handlers or flushing buffered output. With *fail*, every such call returns
	the vendor's invalid-device error. A process that calls no runtime is never ended, and visshim's
	own C API and Python package return an error.

*VISSHIM\_RENUMBER*
	*auto* renumbers only if the runtime ignored the mask. *always* hides the mask from the runtime
	and translates every ordinal. NVIDIA's driver keeps its mask, and a mask of UUIDs is not hidden.

*VISSHIM\_LOG*
	*warn* prints findings, and *quiet* only refusals. *info* adds the runtime hooked, its
	logical-to-physical table and each thread bound. *debug* adds more.

*VISSHIM\_LOG\_FILE*
	Append to this file in place of standard error. %p is the pid, %h the host, %j the job (or none),
	%u the user and %% a percent sign. See *LOGS*.

*VISSHIM\_LOG\_FORMAT*
	*text*, or *json* for one object a line.

*VISSHIM\_RECORD*
	*on* keeps a record in the process for *visshim-ps*(1), which takes one descriptor. Under a seccomp
	filter, as in Docker, it also takes 128 KiB of /dev/shm. Set *off* where a checkpointing tool cannot
	save it.

*VISSHIM\_VENDOR*
	Overrules detection where several vendors share one interface.

*VISSHIM\_EXPECT*
	The *--expect* of *visshim-run*(1). The shim alone does not act on it.

*VISSHIM\_WAIT*
	Likewise, its *--wait*.

*VISSHIM\_LOCK\_DIR*
	The folder in which *visshim run --gpus* keeps its locks. The default is /run/lock.

# VARIABLES THAT VISSHIM WRITES

VISSHIM\_ALLOCATION is the allocation of *visshim-run*(1). Unset it to lift the limit.

VISSHIM\_WRITTEN tells a child which masks visshim wrote, and what was typed. VISSHIM\_HOLD names the
job of *run --gpus*. Their contents are private.

Each value is one word of letters, digits and the signs \_.,:%+@/-, so a script may source the output
of *printenv*, or pass it through *xargs*. /proc/PID/environ is never changed. Nor is the environment
of a shell or of *env*: each program that they start makes its own repairs.

# RANKS

The first of these that is set is the local rank: LOCAL\_RANK (torchrun; set it to overrule the
rest), OMPI\_COMM\_WORLD\_LOCAL\_RANK (Open MPI), MPI\_LOCALRANKID (MPICH),
MV2\_COMM\_WORLD\_LOCAL\_RANK and MVP\_COMM\_WORLD\_LOCAL\_RANK (MVAPICH), PALS\_LOCAL\_RANKID and
PMI\_LOCAL\_RANK (Cray PALS), FLUX\_TASK\_LOCAL\_ID (Flux), JSM\_NAMESPACE\_LOCAL\_RANK (jsrun), and
SLURM\_LOCALID. Slurm's comes last, since the ranks of an *mpirun* inside a job all inherit its 0.

All devices stay visible, which IPC between ranks needs. A rank past the last device wraps around,
with *shared-device*. With no rank *auto* applies, and a process that uses a device gets
*bad-setting*.

Intel has no current device, so there each rank sees one entry of the mask as its device 0. With no
mask the rank is the physical index, and it wraps around only under *visshim-run*(1).

# LOGS

A JSON line has *time* (UTC), *host*, *pid*, *user*, *job*, *program*, *vendor*, *code*, *message* and
*fix*. What is not known is null. The code of a line that is no finding is *info* or *debug*. The
user's name comes from /etc/passwd, or else from USER.

Each line is appended in one write, so many processes can share a file. NFS does not keep that
promise between hosts, so put %h in the name. A new file gets the process's umask, so for several
users create it beforehand, or put %u in the name. If the file cannot be written, the line goes to
standard error. If a full disk cuts a line short, the next one still begins on a line of its own.

Below a folder that others can write to, the shim follows no symbolic link that belongs to another
user but root, and writes to no file that has a second hard link. Root follows only its own links.

# NOTES

*sudo*, *ssh* and *env -i* drop the preload, and the shim does nothing in a static or setuid program.
*visshim-inspect*(1) tells whether it can hook a given file.

# SEE ALSO

*visshim*(1), *visshim-doctor*(1), *visshim-findings*(7), *ld.so*(8)
