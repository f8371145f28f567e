"""A rank that selects the device of its LOCAL_RANK. It also says where it would have been."""

import os

import runtime

rank = int(os.environ.get("LOCAL_RANK", 0))
os.write(1, f"{rank}={runtime.current()}>{runtime.work_on(rank)}\n".encode())
