import pytest

from support.cuda_clients import toolkit
from support.cudart import link_job
from support.harness import run


@pytest.fixture(scope="module", params=["12.9 shared", "12.9 static", "13.2 shared", "13.2 static"])
def job(request, tmp_path_factory):
    version, linkage = request.param.split()
    libraries = toolkit(version)
    cudart = f"libcudart.so.{version[:2]}" if linkage == "shared" else "libcudart_static.a"
    return link_job(tmp_path_factory.mktemp("job"), libraries / cudart, f"-Wl,-rpath,{libraries}")


@pytest.fixture
def on_driver(tmp_path):
    """Runs a job with `library` as its libcuda.so.1: first without the shim, then with it."""

    def both(library, job, steps, env):
        (tmp_path / "libcuda.so.1").unlink(missing_ok=True)
        (tmp_path / "libcuda.so.1").symlink_to(library)
        env = {"LD_LIBRARY_PATH": tmp_path, **env}
        results = [run([job, *steps.split()], env, shim) for shim in (False, True)]
        assert [result.status for result in results] == [0, 0]
        return results

    return both
