// The second process of the behaviour "processes": gpuvet started again by a worker.
#pragma once

#include <string>
#include <string_view>

namespace gpuvet::interop {

// Its command line is: gpuvet --partner PLUGIN
constexpr std::string_view partner_flag = "--partner";

// Talks to the worker through the socket on its standard input.
[[noreturn]] void serve_as_partner(const std::string& plugin_file);

}  // namespace gpuvet::interop
