visshim-env(1)

# NAME

visshim-env - print the variables that visshim run would set

# SYNOPSIS

*visshim env* [_option_...]

# DESCRIPTION

Prints the variables that *visshim-run*(1) would give a command: the mask, LD\_PRELOAD, the
allocation and the settings. Inherited ones are included. Use it where you cannot put *visshim run*
before the program, as in a Docker env file or a Slurm task prolog.

If it fails, it prints no variables. A plain *eval "$(visshim env)"* would not notice that, so keep the
output in a variable first, as the example does.

# OPTIONS

It takes the options of *visshim-run*(1), except those that are marked there as for *run* only, and:

*--format* _format_
	One of those under *FORMATS*. The default is *sh*.

# FORMATS

*sh*
	Quoted *export* and *unset* lines, for *eval*.

*env-file*
	Unquoted NAME=value lines, for Docker. Do not source this file in a shell. A variable that is to
	be removed is left out. It fails on a value with a line break, and on a line over 64 KiB.

*json*
	One object. A variable that is to be removed is null. A byte that is not UTF-8 becomes U+FFFD.

*slurm*
	Unquoted *export* and *unset* lines, for a task prolog. It fails on a value with a line break, and
	on a line over 4,000 bytes.

# EXIT STATUS

0 on success. Otherwise 121, 122, 123 or 125, with the same meanings as in *visshim-run*(1).

# EXAMPLES

```
variables=$(visshim env --visible 4,6) && eval "$variables"
visshim env --format env-file --vendor ascend --visible 0-3 >job.env
```

# SEE ALSO

*visshim*(1), *visshim-run*(1)
