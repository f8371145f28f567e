"""The variables that most tests set, and the answers that jobs most often print."""

import shlex

HIP = "HIP_VISIBLE_DEVICES"
CUDA = "CUDA_VISIBLE_DEVICES"
ROCR = "ROCR_VISIBLE_DEVICES"

EVERY = "0,1,2,3,4,5,6,7"
NONE = "error 100"
INVALID = "error 101"


def pairs(text):
    """The dictionary for `key=value 'key=two words'`."""
    return dict(word.split("=", 1) for word in shlex.split(text))
