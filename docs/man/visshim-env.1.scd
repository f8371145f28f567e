visshim-env(1)

# NAME

visshim-env - print the variables that visshim run would set

# SYNOPSIS

*visshim env* [_option_...]

# DESCRIPTION

Prints the variables that *visshim-run*(1) would give a command: the mask, LD\_PRELOAD, the
allocation and the settings. If it fails it prints none.

# OPTIONS

*--format* _format_
	*sh* (the default) for *eval*, *env-file* for Docker, *json*, or *slurm* for a task
	prolog.

*--visible*, *--device*, *--vendor*, *--mode*, *--expect*, *--wait*, *--relative*, *--refusal*, *--ray*
	As in *visshim-run*(1).

# EXIT STATUS

0, or 121, 122, 123 or 125 as in *visshim-run*(1).

# EXAMPLES

```
variables=$(visshim env --visible 4,6) && eval "$variables"
visshim env --format env-file --vendor ascend --visible 0-3 >job.env
```

# SEE ALSO

*visshim*(1), *visshim-run*(1)
