// Reading what a kernel is given: its arguments, and the check's `symbols`.
#pragma once

#include "core/checks/kernel/spec.hpp"

namespace gpuvet::kernel {

Argument read_argument(const Reader& reader, const Node& node, std::span<const Buffer> buffers);
std::vector<Symbol> read_symbols(const Reader& reader, const Node* table, std::span<const Buffer> buffers);

}  // namespace gpuvet::kernel
