import pytest

# So that a row that fails shows the values that differ.
pytest.register_assert_rewrite("e2e.shim.scenario")
