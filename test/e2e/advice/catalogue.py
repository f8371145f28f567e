"""Writes messages.txt, to be read from top to bottom: cd test && python3 -m e2e.advice.catalogue

The first part is what the product prints for sample inputs. The second has every other sentence of
the sources that make findings or doctor's report, so that a new one always changes the file.
"""

import contextlib
import re
import shlex
import textwrap
from pathlib import Path

from e2e.advice.asking import ask_all, prelude
from e2e.advice.faults import allocation
from e2e.cli.doctoring import variables
from fakes.standins import STANDINS
from support.harness import ROOT

FILE = Path(__file__).with_name("messages.txt")
HELD = "VISSHIM_ALLOCATION=" + allocation("HIP_VISIBLE_DEVICES", [4, 5, 6])

ASSUMED = {
    "amd:8": [
        *("HIP=0-3", "HIP=all", "HIP=4,4,6", "HIP=cuda:1", "HIP=${GPU_ID}", "HIP=4,auto"),
        *("HIP=0,,1", "HIP=1616161616161616", "HIP=0-2000", "HIP=2 & CUDA=cuda:1", "HIP=9"),
        *("HIP=4,9", "ROCR=4 & CUDA=5", "ROCR=1,2 & HIP=2", "ROCR=2,3 & CUDA=2,3", "CUDA=-1"),
        *("HIP=2,3 & CUDA=3", "HIP=1 & CUDA=2,3", "AMD=4,6", "HIP=0-3 & VISSHIM_MODE=warn"),
        *("HIP=0-3 & VISSHIM_MODE=strict", f"HIP=0,1 & {HELD}", f"HIP=7 & {HELD}", HELD),
        *(f"HIP=GPU-16 & {HELD}", "VISSHIM_ALLOCATION=4,5", "VISSHIM_MODE=strcit"),
        *("VISSHIM_DEVICES=1", "VISSHIM_VENDOR=amdd", "HIP=4,6 & VISSHIM_DEVICE=6"),
        *("VISSHIM_DEVICE=9", "VISSHIM_DEVICE=rank & LOCAL_RANK=x"),
    ],
    "amd:0": ["HIP=4,6"],
    "nvidia:1": ["CUDA=1", "VISSHIM_DEVICE=rank & LOCAL_RANK=1"],
    "nvidia:4": [
        *("CUDA=GPU-13,1", "CUDA=MIG-a1,MIG-a2", "CUDA=13131313-1313-1313-1313-131313131313"),
        *("CUDA_DEVICE_ORDER=pci_bus_id", "CUDA_DEVICE_ORDER=", "CUDA_DEVICE_ORDER=bus"),
    ],
    "ascend:4": ["ASCEND_RT_VISIBLE_DEVICES=3,1", "NPU=1,2", "ASCEND_DEVICE_ID=0,1"],
    "intel:4": [
        *("ZE_AFFINITY_MASK=3,1", "ZE_AFFINITY_MASK=1.1 & ZE_FLAT_DEVICE_HIERARCHY=FLAT"),
        "ZE_AFFINITY_MASK=2,3 & ONEAPI_DEVICE_SELECTOR=level_zero:2,3",
        *("ONEAPI_DEVICE_SELECTOR=level_zero:gpu:0", "ONEAPI_DEVICE_SELECTOR=level_zero:5"),
    ],
}
# The steps of a job under the shim, its variables, and the runtime's fault.
JOBS = [
    ("count", "TOPS=9", None),
    ("setenv:TOPS_VISIBLE_DEVICES=0-3 count", "", None),
    ("setenv:TOPS_VISIBLE_DEVICES=0,1 count", "TOPS=4,6", None),
    ("count setenv:TOPS_VISIBLE_DEVICES=4 count", "TOPS=4,6", None),
    ("set:4", "TOPS=4,6", None),
    ("alloc", "VISSHIM_DEVICE=rank", None),
    ("set:0 set:1 worker", "TOPS=4,6", None),
    ("pthread [ set:1 alloc ] worker", "TOPS=4,6", None),
    ("count fork [ alloc ]", "", None),
    ("count", "TOPS=4,6", "ignore-mask"),
    ("count", "", "broken"),
]

_LITERALS = re.compile(r"""/\*.*?\*/|'(?:\\.|[^'])'|((?:"(?:\\.|[^"\\\n])*"\s*)+)""", re.S)
_CONVERSION = re.compile(r"%[-.*\d]*(?:z|ll?)?[sdugxc]")
# The file readers keep tables of commands and options as words with blanks between them.
_WORD_LIST = re.compile(r"^[!:] |^-|^(?:sh|docker|mpirun|nohup|build) [a-z]+ [a-z]+\b")
_MAKES_FINDINGS = re.compile(r"FINDING_[A-Z]|findings/check\.h|doctor/report\.h")


def _entry(title, lines):
    folded = [
        textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="      ")
        for line in lines
    ]
    return "\n".join([title, *folded, ""])


def _samples():
    questions = [(machine, text) for machine, texts in ASSUMED.items() for text in texts]
    reports = ask_all([(prelude(variables(text)), f"--assume {at}") for at, text in questions])
    for (machine, text), report in zip(questions, reports, strict=True):
        lines = [f"{one['code']}: {one['message']}; {one['fix']}" for one in report["findings"]]
        typed = shlex.join(map("=".join, variables(text).items()))
        yield f"{re.sub('host=[^;]*', 'host=node1', typed)} on {machine}", lines + report["notes"]
    for steps, text, fault in JOBS:
        stderr = STANDINS["enflame"].job(steps, variables(text), shim=True, fault=fault).stderr
        stderr = re.sub(r"visshim\[.*?\] |/\S*/(?=standin-job)", "", stderr)
        for place, thread in enumerate(dict.fromkeys(re.findall(r"(?<=hread )\d+", stderr))):
            stderr = re.sub(rf"(?<=hread ){thread}\b", f"<{4242 + place}>", stderr)
        stderr = re.sub(r"<(\d+)>", r"\1", stderr)
        yield f"enflame job: {steps} ({text or fault or 'no mask'})", stderr.splitlines()


def sentences(source):
    """The texts of four words or more, with ... for each value."""
    for match in _LITERALS.finditer(source):
        text = "".join(re.findall(r'"((?:\\.|[^"\\])*)"', match[1] or ""))
        text = _CONVERSION.sub("...", text.replace('\\"', '"').replace("\\n", " "))
        if len(re.findall(r"\b[a-z]+\b ", text + " ")) >= 4 and not _WORD_LIST.search(text):
            yield text.strip()


def make():
    samples = list(_samples())
    silent = [title for title, lines in samples if not lines]
    assert not silent, f"these samples print nothing: {silent}"
    printed = "\n".join(line for _, lines in samples for line in lines)
    entries = ["# Generated by catalogue.py.\n\n## Samples\n"]
    entries += [_entry(title, lines) for title, lines in samples]
    entries.append("## Every other sentence, with ... for a value\n")
    for path in sorted((ROOT / "src").rglob("*.c")):
        source = path.read_text()
        others = [
            text
            for text in (sentences(source) if _MAKES_FINDINGS.search(source) else ())
            if not all(part in printed for part in text.split("..."))
        ]
        if others:
            entries.append(_entry(str(path.relative_to(ROOT)), dict.fromkeys(others)))
    return "\n".join(entries)


if __name__ == "__main__":
    with contextlib.redirect_stdout(None):
        FILE.write_text(make())
