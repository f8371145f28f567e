"""The examples of the manual, and a place in which they run as they are written."""

import re
import shutil

from support.harness import HIP_JOB, ROOT, SHIM, VISSHIM, environment

# One write for each process, so that the lines of several ranks do not mingle.
_APP = f"""#!/bin/sh
[ $# -gt 0 ] || set -- devices main=alloc worker
echo $({HIP_JOB} "$@")
"""

#: Shell text for two helpers that hide every device, and one that only counts them.
HELPERS = "; ".join(
    f"{mask} {HIP_JOB} count" for mask in ("HIP_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=-1", "")
)


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def install(root, program="bin/visshim", library="lib/libvisshim.so"):
    """Copies the command and the shim below `root`, and returns their paths."""
    for source, name in [(VISSHIM, program), (SHIM, library)]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / name)
    return root / program, root / library


def furnish(directory):
    """Puts ./app and visshim into `directory`. Returns the PATH that finds its bin first."""
    install(directory)
    write_program(directory / "app", _APP)
    return {"PATH": f"{directory}/bin:{environment()['PATH']}"}


def recipe(name, directory):
    """The block after `<!-- tested: name -->`, with `directory` in place of /opt/visshim."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text() for page in pages)
    block = re.search(rf"<!-- tested: {name} -->\n+```\w*\n(.*?)```", text, re.DOTALL)
    assert block, f"the manual has no example {name}"
    return block[1].replace("/opt/visshim", str(directory))


def without_visshim(script):
    """The same launch without `visshim run ... --`."""
    plain, count = re.subn(r"visshim run (--\S+ (\S+ )?)*?-- ", "", script)
    assert count > 0, script
    return plain


def reports(text):
    """What each ./app printed, in sorted order."""
    return sorted(line for line in text.splitlines() if line.startswith("devices="))
