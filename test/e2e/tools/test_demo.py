"""tools/demo, which is the first thing that a newcomer runs."""

import re

import pytest

from support.harness import BUILD, ROOT, SANITIZED, run


@pytest.mark.skipif(SANITIZED, reason="the demo preloads no sanitizer runtime")
def test_the_demo_shows_three_cures_and_a_correct_program_as_the_readme_does(tmp_path):
    # The user's own mask and settings must not reach the demo's program.
    env = {"VISSHIM_BUILD": BUILD, "ROCR_VISIBLE_DEVICES": "0", "VISSHIM_MODE": "off"}
    result = run([ROOT / "tools/demo"], env, cwd=tmp_path, timeout=300)
    lines = result.stdout.splitlines()
    assert result.status == 0
    assert max(map(len, lines)) <= 80
    _, first, *_, last = result.stdout.split("\n\n")
    assert f"```\n{first}\n\n{last}```" in (ROOT / "README.md").read_text()
    assert re.findall(r"without: +(.*)\n +with: +(.*)", result.stdout) == [
        (
            "main thread on GPU 6, worker thread on GPU 4",
            "main thread on GPU 6, worker thread on GPU 6",
        ),
        ("no GPU at all", "GPUs 0,1,2,3"),
        ("no GPU at all", "GPUs 2,3"),
        ("main thread on GPU 6, worker thread on GPU 4",) * 2,
    ]
    assert lines[-1].endswith("GPU 4"), "the correct program must draw no finding"
