// A small picture of a buffer: a colour map of one with two or three dimensions, and otherwise a plot.
#pragma once

#include "core/checks/kernel/walk.hpp"

namespace gpuvet::kernel {

// Shows all the elements, and where the form gives a value for each, those values or the error too.
Picture draw(const Expectation& subject, const Finals& finals);

}  // namespace gpuvet::kernel
