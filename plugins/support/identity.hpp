// What a plugin needs for the fact "compiler_identity", and to find the files beside it.
#pragma once

#include <filesystem>
#include <string>

namespace gpuvet::plugin {

// The shared library that this is linked into.
std::filesystem::path plugin_file();

// One line that changes when the file does.
std::string stamp(const std::filesystem::path& file);

}  // namespace gpuvet::plugin
