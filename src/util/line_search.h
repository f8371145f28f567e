#include "util/kernel.h"
