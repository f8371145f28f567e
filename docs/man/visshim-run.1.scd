visshim-run(1)

# NAME

visshim-run - run a command, and keep it on its GPUs

# SYNOPSIS

*visshim run* [_option_...] *--* _command_ [_argument_...]

# DESCRIPTION

Runs _command_ with the shim preloaded. It gets the devices that the options choose, or else those of
the mask that is set now, such as CUDA\_VISIBLE\_DEVICES. These devices are its _allocation_: it and
its child processes may use fewer of them, but no others. *visshim*(1) explains the other words.

*run* replaces itself with _command_, so the pid, signals, streams and exit status are the command's
own. It can therefore be a container's entrypoint. A second *run* with the same options, inside the
first, changes nothing.

*run* usually does not start the GPU runtime. It asks the runtime, in a child process, for *--expect*,
*--wait*, *--isolate* and *--visible closest*, and where the text of the mask does not settle which
devices it means.

The shim is found relative to the real path of *visshim*, so an installation can be moved. It is added
to the end of LD\_PRELOAD, and replaces any other copy there. The shim cannot be preloaded into a static
or setuid program. Such a command still runs, after a *not-hooked* finding.

# OPTIONS

*--visible* _list_
	Show only these physical devices. Examples are *4,6*, *0-3*, *none* and *all*. A list with a bad
	entry is refused in every mode. So is a list that is not in rising order, on Ascend. See
	*VARIABLES*.

	The numbers are the runtime's. If one of them is another card in nvidia-smi or rocm-smi, that is
	the finding *device-order*. For this check, NVIDIA's runtime is started in a child process, but
	only if the cards are of different models and CUDA\_DEVICE\_ORDER is not PCI\_BUS\_ID.

*--visible rank*, *--visible closest*
	Show each rank of a parallel job one device, as its device 0. See *RANKS*.

*--gpus* _n_ (*run* only)
	Take _n_ free devices, from those that the inherited mask or *--visible* leaves, and hold them
	until _command_ ends. They become the allocation. See *FREE DEVICES*.

*--ranks-per-gpu* _k_
	Let _k_ neighbouring ranks share each device. It goes with *--visible rank*, *--visible closest*
	or *--device rank*.

*--device* _device_
	The device for threads that do not select one: *auto*, a logical index, *rank*, *follow* or *off*.
	See VISSHIM\_DEVICE in *libvisshim*(7).

*--vendor* _vendor_
	Use this vendor, such as amd. You need it where detection finds no vendor, or several. It sets
	VISSHIM\_VENDOR.

*--mode* _mode_
	What to do about a mistake in the mask. *enforce*, the default, corrects it where the meaning is
	certain. *strict* refuses it, *warn* only reports it, and *off* does nothing. *strict* also refuses
	a _list_ that repeats a device or goes outside the inherited mask. See VISSHIM\_MODE in
	*libvisshim*(7).

*--expect* _n_
	Fail unless exactly _n_ devices are visible. A machine with no runtime has 0. The default is
	VISSHIM\_EXPECT, which is not passed on to _command_.

*--wait* _seconds_
	If the devices are not there yet, as while a driver loads, try twice a second for this long. It
	waits for the _n_ devices of *--expect*, or else for any device. It gives up at once if the mask
	hides the missing devices. The last try may take 5 seconds more. The limit is 86400. The default
	is VISSHIM\_WAIT, which is not passed on to _command_.

	With *--gpus*, it is the time to wait for free devices. *--expect* is then checked once, afterwards.

*--relative*
	Every mask that is set later counts within the allocation, with no finding: in 1,2,3, the mask
	0,1 means 1 and 2.
	It is not for launchers that hand out physical numbers, such as Ray. See VISSHIM\_MASKS in
	*libvisshim*(7).

*--refusal* _action_
	With *exit*, the default, a refused process ends with status 123. With *fail*, its calls fail. See
	VISSHIM\_REFUSAL in *libvisshim*(7).

*--ray*
	Set the flags that stop Ray from rewriting the mask of its workers.

*--isolate* (*run* only)
	Have the kernel hide the other devices, so that the mask holds for programs that the shim cannot
	reach. See *ISOLATION*.

# VARIABLES

*--visible* writes the list, such as 0,1,2 for 0-2, to each of the vendor's variables. *none* is written
as NoDevFiles, because Ray counts -1 as one device, and HIP 5.2 takes an empty mask for all devices.
There are three exceptions:

- On AMD the list goes to HIP\_VISIBLE\_DEVICES alone, and CUDA\_VISIBLE\_DEVICES is removed. Current
  Ray reads only the first, and Ray and vLLM raise if the two differ. With *--ray* both are written.
- On AMD, if ROCR\_VISIBLE\_DEVICES is set, the list goes there and HIP\_VISIBLE\_DEVICES counts it
  from 0, so the mask is never applied twice.
- Cambricon's CN\_VISIBLE\_DEVICES is written only if it is set already, because it would overrule a
  launcher that narrows MLU\_VISIBLE\_DEVICES.

A launcher inside the job may then choose fewer devices, in any variable that the runtime reads. Its
mask replaces that of *run*, with no finding. This needs the shim, in *enforce* or *strict* mode.
The shim never overrules a mask that you set yourself. But if a script writes the very list that *run*
wrote, the shim cannot see that, so that list still gives way to a later mask in another variable.
DeepSpeed is the exception: it gives each rank the list 0,1,... for the devices that it counted. So
where LOCAL\_RANK is set, that list leaves the mask of *run* in force.

## Launchers on AMD

This is what each does after *--visible 4,6*. HIP\_ and CUDA\_ stand for the two variables.

- Ray 2.54 reads HIP\_, or else CUDA\_, and writes the one that it read. Actors get 4 and 6. Since June
  2026 it reads only HIP\_; that is known from its source, and not tested.
- accelerate 1.13 with *--gpu\_ids 6* writes CUDA\_, and the program gets 6.
- torchrun 2.10 and 2.14 write nothing, and each rank sees 4 and 6. With *--virtual-local-rank* they
  write the rank's entry of CUDA\_, or else the rank's number. Add *--relative* for that.
- DeepSpeed writes 0,1 to CUDA\_ if that is not set, and each rank sees 4 and 6. Only an imitation of
  it is tested.
- vLLM reads both and writes nothing, so it sees 4 and 6. That is known from its source, and not tested.

# THE ALLOCATION

The program and its children may set the mask to any devices of the allocation. Entries past the
machine's last device are ignored.

Many programs set the mask 0 and mean their first GPU. So a mask that goes outside the allocation is
read as positions in it, with a *mask-relative* finding: in the allocation 4,6, the mask 1 means 6.
That is done only if no number could mean two devices. It works in 0,5. It does not in 1,2, where 1
could be device 1 or the second device. Any other mask that goes outside is refused, with
*outside-allocation*. A nested *--visible* is read in the same way, and later masks then count within
the devices of the innermost *run*.

A UUID is compared as the device that it names. To find that out, a child process starts the runtime
under no mask and lists the devices, when the program first calls the runtime. This happens only
where a UUID stands against a number. It takes as long as the runtime's own start, or 60 seconds if that
hangs, and needs the system calls *clone* and *wait4*. It is not possible once the runtime has read a
mask, as after a failed cuInit. Nor is it for the C API without the shim, once the program has loaded the
runtime. The finding is then *allocation-unchecked*.

A process that has no mask, or *all*, gets the allocation, with *outside-allocation*. The mask is put
back in its environment, where PyTorch reads it. That is not done in shells and *env*, so that a mask
which they set for a child is seen as new. Nothing is reported where a launcher has set LOCAL\_RANK
since, because DeepSpeed deletes the mask and then writes the same one for each rank. Otherwise the
finding comes even if the allocation is the whole machine.

The scheduler's mask limits the first *--visible* of a job too. In Slurm and LSF that is an inherited
mask with as many devices as they say they granted; in Flux and PBS it is any inherited mask.
Otherwise the list may go outside an inherited mask, with *mask-widened*. Outside a job, there is no
finding if the inherited mask names no device. With no mask at all there is no allocation, and under
NVIDIA's MPS none applies.

The record is one variable, which begins with the version of its format:

```
VISSHIM_ALLOCATION=2/host:node7/job:4711.0/HIP_VISIBLE_DEVICES:4,5,6,7
```

Other bytes than letters, digits and \_.,+@- are written as %xx inside a field. Version 1, which had ;
and = in place of / and :, is still read.

The record does not apply on another host, and in another job or step, since the scheduler may give
those other devices. A nested *run* replaces such a record. It keeps the limit of a valid one, and
adds its own masks after /inner if they are narrower. Unset the variable to lift the limit.

# FREE DEVICES

*--gpus* takes the devices with the lowest numbers that no other job of *--gpus* holds, and on which
the driver shows no compute process. *visshim ps --devices* shows both, and *visshim-ps*(1) says how
each driver is asked. A device about which the driver cannot be asked is taken last, with a line
that says so. With too few devices, *run* says who has them and exits 122, or waits.

Jobs that wait are served in order of arrival. Devices that come free are kept for the first of them,
so a large job is not starved by small ones. A waiter that is stopped, as by Ctrl-Z, is passed over
after 5 seconds, and has its place again when it goes on.

A hold lasts while _command_ runs, even if that closes all its descriptors. It also lasts while any
child keeps the descriptor that it has inherited, which is 50 or the next free one. So a job that
ends and leaves *nohup python train.py &* behind still holds its devices, and so does one that leaves
an ssh-agent. Children of Python's subprocess do not get the descriptor. SIGKILL needs no clean-up.

A *run --gpus* inside another takes from the outer job's devices. It knows that job by VISSHIM\_HOLD.

A mask that the program sets counts within the job's devices, so 0 is the first of them. The list may
be out of order for this: the devices 1 and 2 are written as 2,1, where 1 means the same device as a
position and as a number. Intel and Ascend cannot take that order, and get *--relative* for such a
list. On NVIDIA, *--gpus* sets CUDA\_DEVICE\_ORDER=PCI\_BUS\_ID, so its numbers are nvidia-smi's. On
Intel cards with tiles it sets ZE\_FLAT\_DEVICE\_HIERARCHY=COMPOSITE, and gives whole cards.

The runtime is started, in a child that only lists devices, in three cases: the mask has UUIDs; a mask
is inherited on unlike NVIDIA cards that are not in PCI order; or the kernel does not list the vendor's
devices.

- A machine on which a card is split by MIG is refused.
- A hold does not keep out a program that is started later without *--gpus*.
- Seen from another pid namespace, a hold ends when the last descriptor is closed.
- Every user can read a job's command line in its file, even where /proc hides it.

## The lock folder

It is /run/lock, or the absolute path in VISSHIM\_LOCK\_DIR. All users and containers of one host must
use the same folder, and other hosts must not.

Each job makes one file, visshim-job-_XXXXXX_, and holds an exclusive *flock*(2) on it. The file of a
job that has ended is ignored, and its owner's next *run --gpus* removes it. Links, pipes and files in
another format are left alone. The first line, which is folded here, asks for devices. The second is
there once the job holds them. Readers skip keys that they do not know.

```
{"version":1,"id":"k3Fq0a","arrival":1798704000000000,"pid":4242,"pid_space":"...",
 "start":81234,"command":"python train.py","count":1,"devices":["amd/0000:14:00.0"]}
{"held":["amd/0000:14:00.0"],"since":1798704000}
```

The *id* begins with that of the job around it. *arrival* is in microseconds and *since* in seconds.
*pid\_space* names the boot and the pid namespace, and *start* is field 22 of /proc/PID/stat. A device
is named by its PCI address, or else by its node, or else by its index.

# RANKS

Put *visshim run* after the launcher, so that it runs once for each rank. *libvisshim*(7) lists the
variables that give the local rank. If none is set, or in a Slurm batch script with several tasks,
the exit status is 125. If there is no device, it is 122.

With *--visible rank*, local rank _n_ gets entry _n_ of the inherited mask, or device _n_ if there is
no mask. An Intel tile counts as one entry. That device becomes the rank's allocation, so its child
processes stay on it. It is written to the variables that held the inherited mask.

*--visible closest* chooses among the same devices, by the CPUs that the kernel lists as near each
one. All ranks of a node work out the same table, so two ranks never get the same device by mistake:

- *srun* tells each rank the CPUs of all ranks, in SLURM\_CPU\_BIND\_LIST. In rank order, each rank
  takes a device on its own NUMA node. Ranks that found none then take one on their socket, or else
  any that is left.
- Other launchers do not tell. The devices are then sorted by their CPUs, and the ranks are spread
  evenly over them in order. So bind the ranks in CPU order, over the whole node.

A rank that is bound far from its device gets a *far-device* finding, which names the launcher's
option. A device with no known NUMA node is taken last.

If *srun* has already given a task its own device, as with *--gpus-per-task*, the task keeps it. With
more ranks than devices, the extra ranks start again at the first device, and get a *shared-device*
finding. Use *--ranks-per-gpu* if you want ranks to share. A mask of one device counts as the rank's
own, unless the launcher was started with that same mask, or Slurm says that the job has no other.

Prefer *--device rank* if a library must see the other ranks' devices, as NCCL, RCCL and GPU-aware MPI
do for direct copies. It also suits a program that selects the device of its rank's number.

# ISOLATION

*--isolate* runs _command_ in a mount namespace where the other devices cannot be opened. On AMD and
Intel, their nodes are missing from /dev/dri. On NVIDIA, /dev/null is mounted over them. *run* then asks
the runtime again, and starts _command_ only if exactly the job's devices are left. The mounts are not
seen outside the namespace. A job that has every device needs no namespace.

Inside, the job's devices are the whole machine, so the masks and the allocation count from 0: the
mask 6,4 becomes 1,0.

- Without root it needs user namespaces, which some sites forbid. Inside one, setuid programs gain no
  rights, and other users' files appear to belong to nobody. *ssh* then rejects root's configuration
  files, and does not start.
- For a job on several nodes, put *--isolate* after the launcher: *srun visshim run --isolate*. A
  process that *srun*, *ssh* or a running Ray cluster starts is outside the namespace, where the
  renumbered mask would mean other devices.
- Ranks in separate namespaces cannot read each other's memory, so *--device rank* is refused. On one
  node, isolate the launcher and put a second *run* after it.
- Ubuntu 24.04 allows user namespaces only to programs with an AppArmor profile. The .deb installs
  one. For the tarball in /opt, copy share/visshim/apparmor to /etc/apparmor.d/visshim, and load it
  with *apparmor\_parser --replace*. For another place, change the path in it first. Commands that
  *run* starts inherit the permission. To turn the profile off, link /etc/apparmor.d/visshim into
  /etc/apparmor.d/disable/, and run *apparmor\_parser --remove* on it.
- MIG and MPS are refused. The tiles of an Intel card share a node, so only the mask keeps them apart.

# EXIT STATUS

That of _command_, or:

*121*
	The runtime is broken, hangs or crashes.

*122*
	The count of devices is wrong, or too few are free.

*123*
	The mask is invalid, outside the allocation, or faulty under *--mode strict*.

*125*
	visshim cannot start the job. The message gives the cause: a wrong option, an unknown vendor, no
	local rank, a lock folder that cannot be used, a failure of *--isolate*, or a shim that cannot be
	preloaded. The shim's path must not have a blank, a colon or a $, or be on a noexec mount.

*126*
	_command_ cannot be run.

*127*
	_command_ is not found.

# EXAMPLES

```
visshim run --visible 4,6 -- python train.py
visshim run --gpus 2 --wait 3600 -- python train.py
visshim run --isolate --visible 4,6 -- ./static-solver
srun visshim run --visible closest -- ./solver
mpirun -n 4 visshim run --device rank -- ./solver
visshim run --isolate -- mpirun visshim run --device rank -- ./solver
```

# SEE ALSO

*visshim*(1), *visshim-env*(1), *visshim-ps*(1), *libvisshim*(7)
