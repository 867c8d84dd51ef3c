#include "core/fleet/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "core/base/json.hpp"
#include "core/base/lines.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"
#include "core/qualify/level.hpp"
#include "core/report/coverage.hpp"
#include "core/report/reader.hpp"
#include "core/report/record.hpp"

namespace gpuvet {
namespace {

constexpr size_t longest_reason = 300;

std::string gist(std::string_view text) { return clip(first_line(text), longest_reason); }

// Boils one run's events down to a FleetNode.
class Run {
 public:
  Run(const std::string& source, std::string name, JsonParser& parser, MeasureIndex& index)
      : index_(index), node_{.name = std::move(name)}, reader_(source, parser, [this](const RunEvent& event) {
          std::visit([this](const auto& held) { take(held); }, event);
        }) {}

  ResultsReader& reader() { return reader_; }

  FleetNode finish() {
    const Reading reading = reader_.finish();
    const EndEvent& end = reading.end;
    node_.reason = reading.flaw.empty() ? gist(end.message) : end.message;
    if (!failure_.empty() || end.verdict == Verdict::fail) {
      node_.state = NodeState::fail;
      if (!failure_.empty()) node_.reason = failure_;
      if (failures_ > 1) node_.reason += fmt::format("; and {} more failed", failures_ - 1);
      if (!failure_.empty() && !reading.flaw.empty()) node_.reason += "; " + reading.flaw;
    } else if (end.doubt == Doubt::unreadable) {
      node_.state = NodeState::unreadable;
    } else if (end.doubt == Doubt::unfinished || end.verdict == Verdict::interrupted) {
      node_.state = NodeState::unfinished;
    } else if (end.verdict == Verdict::inconclusive) {
      node_.state = NodeState::inconclusive;
      if (!error_.empty() && end.doubt == Doubt::error) node_.reason = error_;
      if (end.doubt != Doubt::none) node_.reason.insert(0, fmt::format("{}: ", name_of(end.doubt)));
    } else if (!judges_a_machine(start_)) {
      node_.state = NodeState::inconclusive;
      node_.reason =
          fmt::format("these are results of gpuvet {}, which does not judge a node", start_.command);
    } else {
      node_.state = NodeState::pass;
      node_.reason.clear();
    }
    node_.coverage = coverage();
    for (const auto& [place, methods] : methods_)
      node_.gpus[place].methods = fmt::format("{}", fmt::join(methods, " and "));
    for (Gpu& gpu : node_.gpus) gpu.figures.shrink_to_fit();
    return std::move(node_);
  }

 private:
  Coverage coverage() const {
    if (!any_gpu_ || !judges_a_machine(start_)) return Coverage::cpu;
    if (start_.command != "qualify") return Coverage::suites;
    return start_.level.ends_with(partial_level) || chose_devices(start_) ? Coverage::part : Coverage::whole;
  }

  void take(const StartEvent& start) {
    if (!start.host.empty()) node_.name = start.host;
    node_.level = start.command == "run" ? "none" : start.level;
    node_.time = start_time(start);
    start_ = start;
  }

  void take(const DeviceEvent& device) {
    const auto fact = [&](std::string_view name) { return fact_of(device.facts, name); };
    any_gpu_ = any_gpu_ || !is_cpu(device.facts);
    places_[device.device] = node_.gpus.size();
    Gpu& gpu = node_.gpus.emplace_back(Gpu{.label = device.device, .model = fact("device_name")});
    if (gpu.model.empty()) gpu.model = fact("arch").empty() ? "an unnamed model" : fact("arch");
    // The slices of one GPU come in several sizes.
    if (fact("partitioned") == "1")
      gpu.model += fmt::format(" ({} multiprocessors)", fact("multiprocessors"));
    for (size_t index = 0; index < gpu.settings.size(); ++index)
      gpu.settings[index] = fact(fleet_settings[index].fact);
  }

  void take(const CheckEvent& check) {
    const Status status = check.outcome.status;
    const auto story = [&] {
      return fmt::format("{} on {}: {}", check.id, check.device, gist(check.outcome.message));
    };
    if (status == Status::fail && ++failures_ == 1) failure_ = story();
    if (status == Status::error && error_.empty()) error_ = story();
    const auto place = places_.find(check.device);
    if (place == places_.end()) return;
    Gpu& gpu = node_.gpus[place->second];
    gpu.failed = gpu.failed || status == Status::fail;
    if (status != Status::pass || !judges_a_machine(start_)) return;
    ++gpu.passes;
    for (const Metric& metric : check.outcome.metrics) {
      if (metric.better == Better::neither) continue;
      if (!metric.method.empty()) methods_[place->second].insert(metric.method);
      const double value = std::clamp(metric.value, -1e30, 1e30);
      gpu.figures.push_back({number_of(gpu, check, metric), static_cast<float>(value)});
    }
  }

  void take(const auto&) {}

  std::uint32_t number_of(const Gpu& gpu, const CheckEvent& check, const Metric& metric) {
    key_.assign(1, static_cast<char>(metric.better));
    for (const std::string* part :
         {&gpu.model, &std::as_const(node_).level, &check.id, &metric.name, &metric.unit, &metric.method}) {
      key_.append(*part).push_back('\0');
    }
    const auto [known, fresh] = numbers_.try_emplace(key_);
    if (!fresh) return known->second;
    const std::scoped_lock held(index_.lock);
    const auto [shared, first] = index_.numbers.try_emplace(key_, index_.measures.size());
    if (first) index_.measures.push_back({check.id, metric.name, metric.unit, metric.better});
    return known->second = shared->second;
  }

  MeasureIndex& index_;
  FleetNode node_;
  ResultsReader reader_;
  StartEvent start_;
  bool any_gpu_ = false;
  std::map<size_t, std::set<std::string>> methods_;  // by the device's place
  std::map<std::string, size_t> places_;
  std::string failure_;  // the first
  std::string error_;
  size_t failures_ = 0;
  std::string key_;
  std::unordered_map<std::string, std::uint32_t> numbers_;  // those seen here, which need no lock
};

struct LogLine {
  std::string_view pod;
  std::string_view text;
  bool wrapped = false;
  bool partial = false;  // the pod's next line goes on from it
  bool aside = false;    // from standard error
};

// "[pod/NAME/CONTAINER] " from `kubectl logs --prefix`, a time from --timestamps, and "stdout F " in a node's
// own log files.
LogLine unwrap(std::string_view text) {
  LogLine line{.text = text};
  const auto drop_word = [&] {
    line.text.remove_prefix(std::min(line.text.find(' '), line.text.size() - 1) + 1);
    line.wrapped = true;
  };
  if (text.starts_with("[pod/")) {
    line.pod = text.substr(5, text.find('/', 5) - 5);
    drop_word();
  }
  if (line.text.size() < 20 || line.text[4] != '-' || line.text[10] != 'T' || line.text[13] != ':')
    return line;
  drop_word();
  line.aside = line.text.starts_with("stderr ");
  if (line.aside || line.text.starts_with("stdout ")) {
    drop_word();
    line.partial = line.text.starts_with('P');
    if (!line.text.empty()) drop_word();
  }
  return line;
}

struct Stream {
  std::unique_ptr<Run> run;
  bool started = false;
  std::string unended;
};

}  // namespace

std::vector<FleetNode> read_runs(const std::string& path, MeasureIndex& index) {
  const std::filesystem::path file = path;
  JsonParser parser;
  std::vector<FleetNode> nodes;
  std::map<std::string, Stream, std::less<>> streams;
  const auto begin = [&](Stream& stream, std::string_view pod) {
    if (stream.run) nodes.push_back(stream.run->finish());
    stream.run = pod.empty() ? std::make_unique<Run>(path, file.stem(), parser, index)
                             : std::make_unique<Run>(fmt::format("{} (pod {})", path, pod), std::string(pod),
                                                     parser, index);
  };
  // A log also has what the console showed. A lost event cannot make a pass: the rest would not add up.
  bool log = file.extension() != ".jsonl" && file.extension() != ".json";
  bool any_event = false;
  const std::string flaw = for_each_line(path, [&](std::string_view text, size_t number, bool ended) {
    LogLine line = unwrap(text);
    if (number == 1) log = log || line.wrapped;
    if (!log) line = {.text = text};
    if (line.aside) return true;
    Stream& stream = streams[std::string(line.pod)];
    if (line.partial) return stream.unended += line.text, true;
    const std::string joined = std::exchange(stream.unended, {}) + (log ? std::string(line.text) : "");
    if (log) line.text = joined;
    const bool event = line.text.starts_with("{\"event\":");
    if (log && !event) {
      if (!stream.run && !line.pod.empty()) begin(stream, line.pod);
      return true;
    }
    any_event = true;
    const bool start = line.text.starts_with(R"({"event":"start")");
    if (!stream.run || (start && stream.started)) begin(stream, line.pod);
    stream.started = true;
    stream.run->reader().add(line.text, number, ended);
    return true;
  });
  std::erase_if(streams, [](const auto& entry) { return !entry.second.run; });
  if (streams.empty() || (!flaw.empty() && streams.size() > 1)) begin(streams[""], "");
  if (!flaw.empty()) streams.begin()->second.run->reader().refuse(flaw);
  if (log && !any_event && streams.contains(""))
    streams[""].run->reader().refuse(path + std::string(no_results));
  for (auto& [pod, stream] : streams) nodes.push_back(stream.run->finish());
  return nodes;
}

}  // namespace gpuvet
