#include "core/plan/rank.h"
