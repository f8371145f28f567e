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
code from *visshim-findings*(7). Where the shim _refuses_ a mask, every call that needs a device
returns the vendor's invalid-device error. It ends a process only under VISSHIM\_REFUSAL=exit.

In a process that uses no runtime, it changes only the mask variables and its own.

# ENVIRONMENT

Letter case and surrounding blanks do not matter. A bad value gets *bad-setting* and the default,
which is the first value given here.

*VISSHIM\_MODE*
	*enforce* repairs what is certain, and says so. *strict* refuses on any fault of the mask.
	*warn* reports, but writes, binds and refuses nothing. *off* does nothing.

*VISSHIM\_DEVICE*
	The device of a thread that selects none. *auto* is the one device that the process has in
	play. A logical index is that device, for the main thread too. *rank* is the launcher's local
	rank, modulo the count. *follow* is the main thread's latest selection. *off* binds no thread.

*VISSHIM\_MASKS*
	With *physical*, every mask numbers the machine's devices. With *relative*, a mask that is set
	inside the allocation of *visshim-run*(1) counts that allocation's devices from 0, and so does a
	nested *--visible*. An entry past its size is refused. The allocation's own list, and a UUID,
	still mean themselves. The real environment is not rewritten, so children read it alike.

*VISSHIM\_REFUSAL*
	With *fail*, the calls of a refused process fail. With *exit*, its first call that counts or uses
	devices ends it with status 123, without running exit handlers or flushing buffered output. A
	process that calls no runtime is never ended.

*VISSHIM\_RENUMBER*
	*auto* renumbers only if the runtime ignored the mask. *always* hides the mask from the runtime
	and translates every ordinal, except on NVIDIA's driver.

*VISSHIM\_LOG*
	*warn* prints findings, and *quiet* only refusals. *info* adds the runtime hooked, its
	logical-to-physical table and each thread bound. *debug* adds more.

*VISSHIM\_LOG\_FILE*
	Append to this file in place of standard error. %p is the pid, %h the host, %j the job and %u the
	user. Another user's link in a shared folder is not followed.

*VISSHIM\_LOG\_FORMAT*
	*text*, or *json* for one object a line.

*VISSHIM\_RECORD*
	*on* keeps a record in the process for *visshim-ps*(1), which takes one descriptor. *off* does
	not.

*VISSHIM\_VENDOR*
	Overrules detection where several vendors share one interface.

*VISSHIM\_EXPECT*
	The *--expect* of *visshim-run*(1). The shim alone does not act on it.

*VISSHIM\_WAIT*
	Likewise, its *--wait*.

*visshim-run*(1) writes VISSHIM\_ALLOCATION, which you can unset to lift the allocation's limit.
Variables that begin VISSHIM\_REPAIRED, VISSHIM\_RESTORED and VISSHIM\_WRITTEN are visshim's notes
of what it wrote.

# NOTES

*sudo*, *ssh* and *env -i* drop the preload, and the shim does nothing in a static or setuid program.
*visshim-inspect*(1) tells whether it can hook a given file.

# SEE ALSO

*visshim*(1), *visshim-doctor*(1), *visshim-findings*(7), *ld.so*(8)
