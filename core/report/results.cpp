#include "core/report/results.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/base64.hpp"
#include "core/base/files.hpp"
#include "core/device/facts.hpp"

namespace gpuvet {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

// Whole values are written without a point.
Json number(double value) {
  return value == std::trunc(value) && std::fabs(value) < 0x1p53 ? Json(static_cast<std::int64_t>(value))
                                                                 : Json(value);
}

Json seconds(double value) { return number(std::round(value * 1e6) / 1e6); }

void set_if_any(Json& object, const char* key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

Json to_json(const StartEvent& start) {
  Json object = {{"event", "start"},         {"format", format_version},    {"host", start.host},
                 {"seed", start.seed},       {"time", start.time},          {"version", start.version},
                 {"command", start.command}, {"arguments", start.arguments}};
  set_if_any(object, "level", start.level);
  return object;
}

Json to_json(const DeviceEvent& device) {
  Json facts = Json::object();
  for (const auto& [name, value] : device.facts) {
    const Fact* fact = find_fact(name);
    facts[name] =
        fact && fact->type == FactType::number ? number(std::strtod(value.c_str(), nullptr)) : Json(value);
  }
  return {{"event", "device"}, {"device", device.device}, {"cases", device.cases}, {"facts", facts}};
}

Json to_json(const Metric& metric) {
  Json object = {{"value", number(metric.value)}, {"unit", metric.unit}};
  if (metric.better != Better::neither)
    object["better"] = metric.better == Better::higher ? "higher" : "lower";
  if (metric.noise > 0) object["noise"] = metric.noise;
  set_if_any(object, "method", metric.method);
  if (std::isfinite(metric.limit.min)) object["min"] = number(metric.limit.min);
  if (std::isfinite(metric.limit.max)) object["max"] = number(metric.limit.max);
  set_if_any(object, "limit_source", metric.limit.source);
  return object;
}

Json to_json(const CheckEvent& check) {
  Json object = {{"event", "check"},
                 {"id", check.id},
                 {"device", check.device},
                 {"status", name_of(check.outcome.status)}};
  set_if_any(object, "cause", name_of(check.outcome.cause));
  object["message"] = check.outcome.message;
  object["seconds"] = seconds(check.seconds);
  Json& metrics = object["metrics"] = Json::object();
  for (const Metric& metric : check.outcome.metrics) metrics[metric.name] = to_json(metric);
  object["at"] = seconds(check.at);
  object["compile_seconds"] = seconds(check.compile_seconds);
  object["cached"] = check.cached;
  object["required"] = check.required;
  object["file"] = check.file;
  object["line"] = check.line;
  set_if_any(object, "description", check.description);
  set_if_any(object, "output", check.output);
  set_if_any(object, "advice", check.outcome.advice);
  set_if_any(object, "repeat", check.repeat);
  for (const Picture& picture : check.outcome.pictures)
    object["pictures"][picture.name] = to_base64(picture.png);
  return object;
}

Json to_json(const SampleEvent& sample) {
  Json readings = Json::object();
  for (const auto& [name, value] : sample.readings) readings[name] = number(value);
  return {{"event", "sample"}, {"device", sample.device}, {"at", seconds(sample.at)}, {"readings", readings}};
}

Json to_json(const ProblemEvent& problem) {
  Json object = {{"event", "problem"}, {"message", problem.message}};
  set_if_any(object, "cause", name_of(problem.doubt));
  return object;
}

Json to_json(const EndEvent& end) {
  Json object = {{"event", "end"}, {"verdict", name_of(end.verdict)}};
  set_if_any(object, "cause", name_of(end.doubt));
  set_if_any(object, "message", end.message);
  object["seconds"] = seconds(end.seconds);
  return object;
}

class Results : public Reporter {
 public:
  explicit Results(const std::string& path) : path_(path), file_(open_to_write(path)) {}

  void add(const RunEvent& event) override {
    const Json line = std::visit([](const auto& held) { return to_json(held); }, event);
    pending_ += line.dump(-1, ' ', false, Json::error_handler_t::replace);
    pending_ += '\n';
  }

  void flush(std::string_view) override {
    unsynced_ = unsynced_ || !pending_.empty();
    write_all(file_.get(), std::exchange(pending_, {}), path_);
    // The test may take the whole node down, and then only what reached the disk is left.
    const auto now = std::chrono::steady_clock::now();
    if (unsynced_ && now - last_sync_ > std::chrono::seconds(1)) {
      if (fdatasync(file_.get()) != 0 && errno != EINVAL)
        throw_errno("cannot write " + path_);  // EINVAL: a pipe
      unsynced_ = false;
      last_sync_ = now;
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  std::string pending_;
  bool unsynced_ = false;
  std::chrono::steady_clock::time_point last_sync_ = std::chrono::steady_clock::now();
};

}  // namespace

std::unique_ptr<Reporter> open_results(const std::string& path) { return std::make_unique<Results>(path); }

}  // namespace gpuvet
