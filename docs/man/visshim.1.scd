visshim(1)

# NAME

visshim - make CUDA\_VISIBLE\_DEVICES and its relatives work as you meant

# SYNOPSIS

*visshim* _command_ [_option_...]

# DESCRIPTION

visshim keeps a job on the GPUs that you chose for it, and explains why a job sees the wrong ones.
Use *visshim run* to start a job, and *visshim doctor* when something is wrong.

These pages use a few words with a fixed meaning:

_mask_
	A vendor's variable, such as CUDA\_VISIBLE\_DEVICES, that lists the devices which a process may
	see.

_physical_ and _logical_ index
	A device's number on the machine, and its number in the process. Under the mask 4,6, the physical
	devices 4 and 6 are the logical devices 0 and 1.

_runtime_
	The vendor's library through which a program uses the devices, such as CUDA or HIP.

_shim_
	visshim's preloaded library, *libvisshim*(7). It works inside the program's own process.

_allocation_
	The devices that *visshim run* gave a job. The job may use fewer of them, but no others.

_finding_
	A warning with a code, such as *double-mask*, and a fix. *visshim-findings*(7) explains each.

# COMMANDS

*visshim-run*(1)
	Run a command, and keep it on its GPUs.

*visshim-env*(1)
	Print the variables that *run* would set.

*visshim-doctor*(1)
	Explain which devices a program would see, and why.

*visshim-list*(1)
	List the devices that a program would see.

*visshim-ps*(1)
	Show which process is on which device.

*visshim-inspect*(1)
	Show which GPU runtime a program or library uses.

*visshim-platform*(1)
	Print the names that PyTorch and Ray use for this accelerator.

# OPTIONS

Every command takes these two. Write an option's value as *--vendor amd* or as *--vendor=amd*. Options
cannot be abbreviated. Vendor names match in any letter case.

*--help*
	Print a summary with examples.

*--version*
	Print the version.

# DETECTION

To find the vendor, the commands and the C API take the first of these that applies:

. VISSHIM\_VENDOR.
. A vendor whose device nodes exist and whose runtime is loaded.
. A vendor whose device nodes exist.
. A runtime that is loaded, under any file name.
. A runtime in LD\_LIBRARY\_PATH.
. A runtime in the loader's cache, a system directory or the vendor's usual root.

If two vendors tie, the one whose mask is set wins. Detection loads no library.

*visshim-platform*(1) and Python stop after step 3, and otherwise answer cpu. Many machines with no GPU
have a toolkit installed, and these two must not start its runtime to find out.

A processor's built-in graphics also has AMD's or Intel's device nodes, so those need more evidence:

- AMD loses to another vendor's card if there is only one AMD GPU, or if HIP is not installed. Setting
  HIP\_VISIBLE\_DEVICES makes AMD win.
- Intel is chosen only if libze\_intel\_gpu.so.1 is installed. It loses to any other vendor that has
  devices, unless only Intel's mask is set.

The shim recognises a runtime by the functions that it defines. Several vendors offer the functions of
CUDA or HIP. The first of these then decides:

. VISSHIM\_VENDOR.
. A word that is typical of the vendor in the library's path, its soname or the libraries that it needs.
. The device nodes.
. Such a word in another loaded library.
. The toolkit's variable, such as DTKROOT.
. Otherwise, CUDA is NVIDIA's and HIP is AMD's.

# ENVIRONMENT

*NO\_COLOR*
	If it is set and not empty, headings are not bold, even on a terminal.

The commands also read the settings in *libvisshim*(7).

# EXIT STATUS

After a wrong option, or if standard output cannot be written, *run* and *env* exit with 125. The other
commands exit with 2. Each command's page lists its other statuses.

# UPGRADING

The steps from 0.2 are in docs/install.md, in visshim's source. From 0.1, a script can also notice these:

- *--visible none* writes NoDevFiles, and not -1.
- The shim undoes a *double-mask*, and obeys a launcher's variable, only for the runtime in its own
  process. A child process without the shim no longer gets the corrected mask.
- *doctor --env-file* no longer exits 2 for a value that only a shell can know. It says that the value
  is unknown, and checks the rest.

# SEE ALSO

*libvisshim*(7), *visshim-findings*(7)
