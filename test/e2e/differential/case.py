"""A case: a runtime, the variables that a job starts with, its launchers and its program."""

from dataclasses import dataclass, replace

ROCR, HIP, CUDA = (f"{word}_VISIBLE_DEVICES" for word in ("ROCR", "HIP", "CUDA"))
ASCEND, NPU = "ASCEND_RT_VISIBLE_DEVICES", "NPU_VISIBLE_DEVICES"

#: The vendor of each runtime, and the variables that can mask it.
VENDORS = {
    "hip-5.2": "amd",
    "hip-6.3": "amd",
    "cuda": "nvidia",
    "cuda-static": "nvidia",
    "ascend": "ascend",
}
VARIABLES = {"amd": (ROCR, HIP, CUDA), "nvidia": (CUDA,), "ascend": (ASCEND, NPU)}


def _join(entries, separator=",", form="{}"):
    return separator.join(form.format(entry) for entry in entries)


def _as_ranges(entries):
    runs = []
    for entry in entries:
        if runs and runs[-1][1] == entry - 1:
            runs[-1][1] = entry
        else:
            runs.append([entry, entry])
    return ",".join(f"{first}-{last}" for first, last in runs)


#: The ways to type a list, each with the finding that it deserves.
SPELLINGS = {
    "plain": (None, _join),
    "stopped": (None, lambda entries: _join(entries) + ",-1,0"),
    "blanks": ("mask-spelling", lambda entries: " " + _join(entries, ", ")),
    "spaces": ("mask-spelling", lambda entries: _join(entries, " ") + " "),
    "comma": ("mask-spelling", lambda entries: _join(entries) + ","),
    "return": ("mask-spelling", lambda entries: _join(entries) + "\r"),
    "quotes": ("mask-spelling", lambda entries: f'"{_join(entries)}"'),
    "brackets": ("mask-spelling", lambda entries: f"[{_join(entries, ', ')}]"),
    "strings": ("mask-spelling", lambda entries: str([str(entry) for entry in entries])),
    "semicolons": ("mask-spelling", lambda entries: _join(entries, "", "{};")),
    "zeros": ("mask-spelling", lambda entries: _join(entries, form="0{}")),
    "ranges": ("mask-spelling", _as_ranges),
    "repeat": ("mask-duplicate", lambda entries: _join([entries[0], *entries])),
    "word": ("mask-invalid", lambda entries: _join(entries) + ",two,0"),
}
NO_DEVICE = ("", "-1", "NoDevFiles", "none", "void")


@dataclass(frozen=True)
class Mask:
    """A value is made from its meaning, so the oracle never has to parse one.

    `entries` is None for the word `all`. With no entries, `spelling` is one of NO_DEVICE. Otherwise
    it is "uuid" or one of SPELLINGS.
    """

    entries: tuple[int, ...] | None
    spelling: str = "plain"

    @property
    def flaw(self):
        if self.entries is None:
            return "mask-spelling"
        return SPELLINGS.get(self.spelling, (None,))[0]

    @property
    def is_uuid(self):
        return self.spelling == "uuid"

    def text(self, vendor):
        if not self.entries:
            return "all" if self.entries is None else self.spelling
        if not self.is_uuid:
            return SPELLINGS[self.spelling][1](self.entries)
        groups = (8,) if vendor == "amd" else (4, 2, 2, 2, 6)
        return ",".join(
            "GPU-" + "-".join(f"{0x10 + entry:02x}" * size for size in groups)
            for entry in self.entries
        )


@dataclass(frozen=True)
class Step:
    """A word of the jobs (test/job/hip_job.c), or a launcher: `env`, `sh`, `sh-exec` or `run`.

    The body of the first three holds `setenv` and `unsetenv`, and the mask of `run` is --visible.
    `select` is a `set` inside the function by which PyTorch selects a device.
    """

    verb: str
    argument: int | str | None = None
    mask: Mask | None = None
    body: tuple["Step", ...] = ()


CHANGES = ("setenv", "unsetenv")
THREADS = ("pthread", "pool")
TURNS = ("pause", "resume")
PROCESSES = ("fork", "spawn", "exec")


def export(name, *entries, spelling="plain"):
    return Step("setenv", name, Mask(entries, spelling))


def visshim_run(*visible):
    return Step("run", mask=Mask(visible) if visible else None)


def steps_of(text):
    """The steps of a program that sets no mask, such as "set:1 pthread [ alloc ]"."""
    blocks = [[]]
    for word in text.split():
        if word == "[":
            blocks.append([])
        elif word == "]":
            body = tuple(blocks.pop())
            blocks[-1][-1] = replace(blocks[-1][-1], body=body)
        else:
            verb, _, argument = word.partition(":")
            blocks[-1].append(Step(verb, int(argument) if argument else None))
    return tuple(blocks[0])


def key_of(path):
    """The key under which the step at `path` reports, or its process gives its pid."""
    return "s" + "_".join(map(str, path))


class Unspecified(Exception):
    """The manual gives no answer for this job, so the generator writes another."""


@dataclass(frozen=True)
class Case:
    runtime: str
    installed: int
    start: tuple[Step, ...] = ()
    launchers: tuple[Step, ...] = ()
    program: tuple[Step, ...] = ()
    settings: tuple[tuple[str, int | str], ...] = ()
    """Variables that are no masks and never change, such as VISSHIM_DEVICE and LOCAL_RANK."""
    preloaded: bool = True
    """If not, the shim comes with the first `run`."""

    @property
    def vendor(self):
        return VENDORS[self.runtime]

    def setting(self, name, default=None):
        return dict(self.settings).get(name, default)
