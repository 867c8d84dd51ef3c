// Learning a kernel's signature from the compiler, with no parser.
//
// An empty function that takes a pointer to the kernel is appended to the source, and the kernel's type is
// read out of its mangled name. The function is no template, so the type's back-references need no
// renumbering, and ptxas leaves it out of the image.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpuvet::plugin {

// The text to append to a source.
std::string signature_probes(std::span<const char* const> kernels);

// `output` is anything that holds symbols' names verbatim: PTX, ELF or LLVM bitcode.
std::optional<std::string_view> find_signature(std::string_view output, size_t kernel_index);

bool mentions_probe(std::string_view text);

}  // namespace gpuvet::plugin
