"""findings.py c|man FILE: docs/findings.md as rows of a C table, or as a man page for scdoc."""

import json
import re
import sys
from pathlib import Path

HEAD = """\
visshim-findings(7)

# NAME

visshim-findings - what each of visshim's findings means, and its fix

# DESCRIPTION

A finding has a code whose meaning never changes. *visshim doctor --explain* _code_ prints one of
these sections.

# FINDINGS
"""

TAIL = """\
# SEE ALSO

*visshim*(1), *visshim-doctor*(1), *libvisshim*(7)"""


def read_sections(markdown: str) -> dict[str, list[str]]:
    """The paragraphs under each `## code`, each on one line. An indented block keeps its lines."""
    sections = {}
    for section in re.split(r"^## ", markdown, flags=re.MULTILINE)[1:]:
        code, _, body = section.partition("\n")
        blocks = re.split(r"\n{2,}", re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", body).strip("\n"))
        sections[code.strip("` ")] = [
            block if block.startswith("    ") else " ".join(block.split()) for block in blocks
        ]
    return sections


def as_c(sections: dict[str, list[str]]) -> str:
    rows = []
    for code, blocks in sections.items():
        text = "\n\n".join(block.replace("`", "") for block in blocks)
        rows.append(f'{{"{code}", {json.dumps(text, ensure_ascii=False)}}},')
    return "\n".join(rows)


def as_scdoc(block: str) -> str:
    if block.startswith("    "):
        return "```\n" + block.replace("\\", "\\\\") + "\n```"
    text = re.sub(r"([\\*_])", r"\\\1", block).replace("`", "*")
    return re.sub(r"^([-#.;\[|:\]])", r"\\\1", text)


def as_man(sections: dict[str, list[str]]) -> str:
    parts = [HEAD.rstrip()]
    for code, blocks in sections.items():
        parts += [f"## {code}", *map(as_scdoc, blocks)]
    return "\n\n".join([*parts, TAIL])


if __name__ == "__main__":
    form, source = sys.argv[1:]
    output = {"c": as_c, "man": as_man}[form](read_sections(Path(source).read_text("utf-8")))
    sys.stdout.buffer.write(f"{output}\n".encode())
