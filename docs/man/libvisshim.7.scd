libvisshim(7)

# NAME

libvisshim - a preloaded library that keeps a program on the GPUs that you chose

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

A repair never shows a device that the mask does not name. Slurm's double mask is undone for the runtime
only, because a script may change either variable next. So a child process without the shim does not get
that correction. Management libraries such as NVML always show every device, because the programs that
call them apply the mask themselves.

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
of a shell, or of *env* with arguments: each program that they start makes its own repairs.

# THREADS

Setting a device is a _selection_ if the thread has never asked for its device, or if the call comes from
PyTorch's set\_device. Any other moves that thread alone, as a device guard must. A thread that sets no
device goes to the main thread's selection, if there is exactly one.

- A worker keeps the device that it had when it first asked for it or used it.
- The main thread is never moved, unless you name a device. Nor is the first thread that calls the
  runtime, such as Java's main, or a thread that the runtime starts for itself.
- Making a context current counts as setting a device. Pushing a context counts as a guard, and so does
  switching to a PyTorch stream of another device.
- PyTorch's set\_device is recognised only where a library exports it.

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

# RUNTIMES

The shim takes a library for a runtime if it defines two functions of a vendor's public API. It must also
have the vendor's file name or symbol versions, or else consist mostly of that API and forward to no other
library. So a framework's stubs, which have the same names, are left alone.

Some runtimes leave the reading of the mask to a second library. The shim knows that one by its file name
and one function. For an OpenCL driver, the function is clGetExtensionFunctionAddress. hygon, kunlunxin,
metax and thead also offer CUDA's functions.

*nvidia, iluvatar*
	cuDeviceGetCount, cuInit; cudaGetDeviceCount, cudaSetDevice.

*amd, hygon*
	hipGetDeviceCount, hipSetDevice.
	Second library: libhsa-runtime64.so (hsa\_init), libamdocl64.so (OpenCL).

*ascend*
	aclrtGetDeviceCount, aclrtSetDevice; rtGetDeviceCount, rtSetDevice.
	Second library: libmmpa.so (mmSysGetEnv), libruntime\_v\*.so (ConstructRuntimeImpl), libacl\_rt\_impl.so (aclrtSetDeviceImpl).

*cambricon*
	cnrtGetDeviceCount, cnrtSetDevice.
	Second library: libcndrv.so (cnInit).

*enflame*
	topsGetDeviceCount, topsSetDevice.

*intel*
	zeDriverGet, zeInit, in libze\_loader.so.1.
	Second library: libze\_intel\_gpu.so.1 (zeGetGlobalProcAddrTable), libigdrcl.so (OpenCL), and their \_legacy1 builds.

*kunlunxin*
	xpu\_device\_count, xpu\_set\_device.

*metax*
	mcGetDeviceCount, mcSetDevice; the same with wcuda.

*mthreads*
	musaGetDeviceCount, musaSetDevice.
	Second library: libmusa.so (muInit).

*sunrise*
	tangGetDeviceCount, tangSetDevice.
	Second library: libtang.so (taInit).

*thead*
	hggcGetDeviceCount, hggcSetDevice.
	Second library: libhggc.so (hgInit).

*tsingmicro*
	txGetDeviceCount, txSetDevice.

## NVIDIA

The shim never renumbers the devices of NVIDIA's driver, because cudart verifies the driver's answers and
is expected to fail if they are changed. VISSHIM\_RENUMBER=always gives the same devices through the
driver's own mask. A static cudart is hooked at the driver, and rejects a bad device number by itself.

## AMD

The shim does not mask HSA, the library below HIP, because MPI libraries list its devices to reach other
ranks. OpenCL reads ROCR\_VISIBLE\_DEVICES and GPU\_DEVICE\_ORDINAL. It gets no *mask-bypassed*, because
hwloc loads it into MPI programs that do not use it.

An empty HIP\_VISIBLE\_DEVICES beside a list in CUDA\_VISIBLE\_DEVICES is left to the runtime. HIP 5.2
gives that list, and 6.3 gives no device.

HIP 7 ignores hipSetValidDevices on a thread that has called hipSetDevice. If only the shim made that
call, the shim moves the thread to the first valid device itself.

## Ascend

ASCEND\_DEVICE\_ID never answers aclrtGetDevice, because older torch\_npu selects its device only if that
call fails.

The runtime counts each set-device as a reference. The shim drops its own reference at the program's last
reset. A thread that calls the runtime after that reset opens a device that you named again.

## Intel

The shim neither binds threads nor renumbers devices. The licence of Intel's SYCL runtime forbids changing
it, so the shim writes nothing into libsycl or the libur\_ libraries. The allocation still holds, because
Intel's open drivers below them read the mask. Two things are not seen:

- If SYCL was loaded before any runtime, its own calls to *setenv* bypass the shim. A mask that it sets
  still counts when the driver starts, but may get no *late-mask* afterwards.
- A SYCL release that is linked to libze\_loader.so.1 may call it without the shim. Then there are no
  findings that need the number of devices. A refused program gets no device, but may not exit.

# LIMITS

docs/limits.md, in visshim's source, has the limits that most users meet. These are the others.

## Calls and changes that the shim does not see

- A runtime that was linked with -nostartfiles or -Wl,-init, or is opened in a musl program, does not tell
  the shim that it has been loaded. Hooking *dlopen* would tell, but would break $ORIGIN for every program.
- A runtime that was missed is reported at exit only if no other thread is left, because that check takes
  no lock. It needs glibc 2.34, or 2.35 for *dlmopen*.
- A call from a signal handler or a callback, while another GPU call is running on that thread, looks like
  the runtime's own call. It goes straight to the runtime.
- So does a call of an indirect function (STT\_GNU\_IFUNC), whose resolver may not be ready when the
  library loads. HIP and Level Zero have none.
- *late-mask* misses a string that was given to *putenv* and is overwritten in place. A mask that is written
  straight to *environ* is found only when a thread first counts or selects devices.

## What a program can notice

- The address of a runtime's function is that of a stub in the shim. *dladdr* and *dladdr1* answer for the
  real function. *backtrace\_symbols* gives such a function's file and offset, but not its name.
- After a repair, *environ* is a new array, and /proc/PID/environ still shows what was typed. A mask of
  *all* is removed. A program that writes its title over its environment, as PostgreSQL does, has room only
  up to the repaired mask, so a long title may be cut.
- A process that has a runtime calls *setenv* and related functions through the shim. It has one more
  descriptor, for its record.
- Under a seccomp filter, the shim uses only *write* and the system calls of the dynamic loader. To print a
  line it also needs *rt\_sigprocmask*. It needs more only if /proc is missing, standard error is closed or
  broken, a log file's path has a symbolic link, or a UUID must be compared with a number. A filter that the
  program installs later must still let it open files in /proc.
- The shim turns off AddressSanitizer's check that it is loaded first. A program with its own
  \_\_asan\_default\_options needs ASAN\_OPTIONS=verify\_asan\_link\_order=0.
- If the shim makes a call fail, that error stays the thread's last error until the program reads it.

## While the shim renumbers devices

This applies after *mask-ignored*, and under VISSHIM\_RENUMBER=always.

- The shim has a table of the functions that take a device number. Only those of HIP and of CUDA 12.9 and
  13.2 are tested against headers. A function that is not in the table gets its numbers unchanged. Each
  vendor's file in src/registry names the known gaps.
- Driver interfaces other than CUDA's are not hooked. A copy of cudart may pass device numbers to its driver
  through private tables.
- Looking up a hidden device by its PCI address fails. In any other answer it appears as device 0.
  SetValidDevices(NULL, 0) may choose a hidden device.

# NOTES

*sudo*, *ssh* and *env -i* drop the preload, and the shim does nothing in a static or setuid program.
*visshim-inspect*(1) tells whether it can hook a given file.

# SEE ALSO

*visshim*(1), *visshim-doctor*(1), *visshim-findings*(7), *ld.so*(8)
