#include "core/findings/finding.h"
