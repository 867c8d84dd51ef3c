// A compile worker's job: from a program to its image, through the cache.
#pragma once

#include "core/run/cache.hpp"
#include "core/run/includes.hpp"
#include "core/run/messages.hpp"

namespace gpuvet {

class Builder {
 public:
  Builder(const GpuvetPlugin& plugin, Cache cache) : plugin_(plugin), cache_(std::move(cache)) {}

  // Moves the process to the program's folder.
  Built build(const BuildProgram& request);
  std::vector<Built> build(const BuildTogether& request);

 private:
  void start_compiler(const Program& program);
  std::vector<Reach> scan(const BuildProgram& request);
  Compiled compile_program(const Program& program) const;

  const GpuvetPlugin& plugin_;
  Cache cache_;
  IncludeScanner scanner_;
  std::filesystem::path start_folder_ = std::filesystem::current_path();
  bool compiler_started_ = false;
};

}  // namespace gpuvet
