#pragma once

/** Marks one of the few symbols in exports.map. */
#define EXPORT __attribute__((visibility("default")))
