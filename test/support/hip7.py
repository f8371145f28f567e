"""The newest HIP 7 and its OpenCL, from Debian experimental."""

from dataclasses import dataclass

from support.debian_tree import DebianTree
from support.harness import Hip, cache_lock


@dataclass(frozen=True)
class Hip7(Hip):
    """Runs copies of programs that ask for the tree's loader and libraries.

    Only a word of the command line is replaced. Any other program that is linked to HIP finds 7.2
    too, and fails to load it, so no test passes on 5.2 by mistake.
    """

    @classmethod
    def from_experimental(cls):
        tree = DebianTree.install("hip-7.2", "experimental", "libamdhip64-7", "rocm-opencl-icd")
        runtime = tree.libraries / "libamdhip64.so.7"
        links = tree.root / "hip-only"
        with cache_lock(tree.root.name):
            links.mkdir(exist_ok=True)
            for name in ("libamdhip64.so", "libamdhip64.so.5"):
                if not (links / name).exists():
                    (links / name).symlink_to(runtime)
        return cls("7.2", str(runtime), links)

    def run(self, argv, *arguments, **options):
        tree = DebianTree(self.search_path.parent)
        return super().run(tree.command(argv), *arguments, **options)
