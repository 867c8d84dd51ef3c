#include "core/run/compile_pool.hpp"

#include <algorithm>

namespace gpuvet {

std::shared_ptr<const Build> CompilePool::submit(const Backend& backend, BuildProgram request,
                                                 Duration deadline) {
  if (known_.size() >= next_sweep_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * known_.size() + 1024;
  }
  std::weak_ptr<Build>& known = known_[{&backend, fingerprint(request), deadline}];
  if (auto shared = known.lock()) return shared;
  auto build = std::make_shared<Build>(Build{&backend, std::move(request), deadline});
  known = build;
  queue_.push_back(build);
  return build;
}

const Backend& CompilePool::other_backend(const std::string& name) {
  if (!others_.contains(name)) others_.emplace(name, survey_one(crew_, name));
  return others_.at(name);
}

void CompilePool::advance() {
  std::erase_if(members_, [](const Member& member) { return !member.worker->usable(); });
  for (; !queue_.empty(); queue_.pop_front()) {
    const std::shared_ptr<Build> build = queue_.front().lock();
    if (!build) continue;
    Worker* worker = free_worker(*build->backend, std::get<BuildProgram>(*build->request).fresh_process);
    if (worker == nullptr) return;
    build->call = worker->ask(*std::exchange(build->request, std::nullopt), build->deadline);
  }
}

bool CompilePool::idle() const {
  return queue_.empty() &&
         std::ranges::all_of(members_, [](const Member& member) { return member.worker->backlog() == 0; });
}

Worker* CompilePool::free_worker(const Backend& backend, bool fresh) {
  const auto idle = [](const Member& member) { return member.worker->backlog() == 0; };
  const auto fitting = std::ranges::find_if(
      members_, [&](const Member& member) { return idle(member) && member.backend == &backend; });
  if (!fresh && fitting != members_.end()) return fitting->worker.get();
  if (members_.size() >= jobs_) {
    const auto spare = std::ranges::find_if(members_, idle);
    if (spare == members_.end()) return nullptr;
    spare->worker->stop();
    members_.erase(spare);
  }
  return members_.emplace_back(Member{&backend, crew_.hire(backend.file)}).worker.get();
}

}  // namespace gpuvet
