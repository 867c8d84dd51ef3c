#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/fleet/peers.hpp"

namespace gpuvet {
namespace {

constexpr size_t most_values_shown = 5;

// How often each value of one setting occurs.
class Poll {
 public:
  void add(const std::string& value) {
    if (value.empty()) return;
    const size_t count = ++counts_[value];
    if (count > most_) std::tie(usual_, most_) = std::pair(value, count);
  }

  const std::string& usual() const { return usual_; }
  // In a fleet that is split about evenly, neither side is the odd one.
  bool is_odd(const std::string& value) const { return !value.empty() && 2 * counts_.at(value) <= most_; }

  std::string text() const {
    if (counts_.size() < 2) return usual_;
    std::vector<std::pair<std::string, size_t>> sorted(counts_.begin(), counts_.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    for (size_t index = 0; index < std::min(sorted.size(), most_values_shown); ++index)
      parts.push_back(fmt::format("{} ({})", sorted[index].first, sorted[index].second));
    if (sorted.size() > parts.size()) parts.push_back(counted(sorted.size() - parts.size(), "other"));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

 private:
  std::map<std::string, size_t> counts_;
  std::string usual_;
  size_t most_ = 0;
};

struct ModelPolls {
  size_t devices = 0;
  std::array<Poll, std::size(fleet_settings)> settings;
  Poll per_node;
};

std::map<std::string, std::vector<const Gpu*>> by_model(const FleetNode& node) {
  std::map<std::string, std::vector<const Gpu*>> groups;
  for (const Gpu& gpu : node.gpus) groups[gpu.model].push_back(&gpu);
  return groups;
}

// A run that stopped early may not have listed all its devices.
bool lists_every_device(const FleetNode& node) {
  return node.state == NodeState::pass || node.state == NodeState::fail;
}

void add_odd_settings(FleetNode& node, const std::vector<const Gpu*>& gpus, const ModelPolls& polls) {
  for (size_t index = 0; index < polls.settings.size(); ++index) {
    const Poll& poll = polls.settings[index];
    std::map<std::string, std::vector<std::string_view>> holders;
    for (const Gpu* gpu : gpus) {
      if (poll.is_odd(gpu->settings[index])) holders[gpu->settings[index]].push_back(gpu->label);
    }
    for (const auto& [value, labels] : holders) {
      node.oddities.push_back(
          fmt::format("{} {}{}, where most have {}", fleet_settings[index].label, value,
                      labels.size() == node.gpus.size() ? "" : fmt::format(" on {}", fmt::join(labels, ", ")),
                      poll.usual()));
    }
  }
}

}  // namespace

void find_oddities(Fleet& fleet) {
  std::map<std::string, ModelPolls> models;
  Poll levels;
  for (const FleetNode& node : fleet.nodes) {
    levels.add(node.level);
    for (const auto& [model, gpus] : by_model(node)) {
      ModelPolls& polls = models[model];
      polls.devices += gpus.size();
      if (lists_every_device(node)) polls.per_node.add(std::to_string(gpus.size()));
      for (const Gpu* gpu : gpus) {
        for (size_t index = 0; index < polls.settings.size(); ++index)
          polls.settings[index].add(gpu->settings[index]);
      }
    }
  }
  for (FleetNode& node : fleet.nodes) {
    for (const auto& [model, gpus] : by_model(node)) {
      const ModelPolls& polls = models.at(model);
      if (lists_every_device(node) && polls.per_node.is_odd(std::to_string(gpus.size()))) {
        node.oddities.push_back(
            fmt::format("{} of {}, where most nodes have {}", gpus.size(), model, polls.per_node.usual()));
      }
      add_odd_settings(node, gpus, polls);
    }
    if (levels.is_odd(node.level))
      node.oddities.push_back(fmt::format("level {}, where most ran {}", node.level, levels.usual()));
  }
  for (const auto& [model, polls] : models) {
    ModelSummary& summary = fleet.models.emplace_back(ModelSummary{model, polls.devices});
    for (size_t index = 0; index < polls.settings.size(); ++index) {
      if (const std::string text = polls.settings[index].text(); !text.empty())
        summary.settings.push_back(fmt::format("{} {}", fleet_settings[index].label, text));
    }
  }
}

}  // namespace gpuvet
