visshim-env(1)

# NAME

visshim-env - print the variables that visshim run would set

# SYNOPSIS

*visshim env* [_option_...]

# DESCRIPTION

Prints the variables that *visshim-run*(1) would give a command: the mask, LD\_PRELOAD, the
allocation and the settings, be they new or inherited. If it fails it prints none, which a bare
*eval "$(visshim env)"* would not notice.

# OPTIONS

It takes the options of *visshim-run*(1), except those that are marked there as for *run* only, and:

*--format* _format_
	*sh* (the default) gives *export* and *unset* lines for *eval*. *env-file* gives unquoted lines
	for Docker, leaves out what is to be removed, and must not be sourced. *json* gives one object,
	with null for what is to be removed and U+FFFD for a byte that is not UTF-8. *slurm* is for a
	task prolog.

	*env-file* and *slurm* cannot quote, so they fail on a value with a line break, and on a line
	over 64 KiB and 4,000 bytes respectively.

# EXIT STATUS

0, or 121, 122, 123 or 125 as in *visshim-run*(1).

# EXAMPLES

```
variables=$(visshim env --visible 4,6) && eval "$variables"
visshim env --format env-file --vendor ascend --visible 0-3 >job.env
```

# SEE ALSO

*visshim*(1), *visshim-run*(1)
