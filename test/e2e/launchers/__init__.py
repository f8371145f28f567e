"""What the tests of `visshim run` share, and the tests with real launchers."""
