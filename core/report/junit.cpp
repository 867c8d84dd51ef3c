#include "core/report/junit.hpp"

#include <fmt/core.h>

#include <map>
#include <pugixml.hpp>

#include "core/base/files.hpp"
#include "core/base/text.hpp"

namespace gpuvet {
namespace {

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

std::string seconds(double value) { return fmt::format("{:.6f}", value); }

void add_detail(pugi::xml_node test, const char* element, std::string_view type, const std::string& text) {
  pugi::xml_node detail = test.append_child(element);
  set(detail, "message", text.substr(0, text.find('\n')));
  if (!type.empty()) set(detail, "type", type);
  detail.text() = printable(text).c_str();
}

// The totals of a <testsuite>, or of all of them.
void add_totals(pugi::xml_node node) {
  for (const auto& [attribute, element] : {std::pair{"tests", "testcase"},
                                           {"failures", "failure"},
                                           {"errors", "error"},
                                           {"skipped", "skipped"}}) {
    node.append_attribute(attribute) = node.select_nodes(fmt::format(".//{}", element).c_str()).size();
  }
}

class FileWriter : public pugi::xml_writer {
 public:
  explicit FileWriter(const std::string& path) : path_(path), file_(open_to_write(path)) {}
  void write(const void* data, size_t size) override {
    write_all(file_.get(), {static_cast<const char*>(data), size}, path_);
  }

 private:
  std::string path_;
  Descriptor file_;
};

class Junit : public Reporter {
 public:
  explicit Junit(const std::string& path) : writer_(path), root_(document_.append_child("testsuites")) {
    set(root_, "name", "gpuvet");
  }

  void add(const RunEvent& event) override {
    std::visit([this](const auto& held) { handle(held); }, event);
  }
  void flush(std::string_view) override {}

 private:
  struct Group {
    pugi::xml_node node;
    double seconds = 0;
  };

  Group& group(const std::string& name) {
    Group& found = groups_[name];
    if (!found.node) {
      found.node = root_.append_child("testsuite");
      set(found.node, "name", name);
      set(found.node, "hostname", start_.host);
      set(found.node, "timestamp", start_.time.substr(0, start_.time.find('Z')));
    }
    return found;
  }

  void handle(const StartEvent& start) { start_ = start; }
  void handle(const SampleEvent&) {}

  void handle(const ProblemEvent& problem) { problems_ += problem.message + "\n"; }

  void handle(const DeviceEvent& device) {
    pugi::xml_node properties = group(device.device).node.append_child("properties");
    NamedValues values = device.facts;
    values["seed"] = std::to_string(start_.seed);
    for (const auto& [name, value] : values) {
      const pugi::xml_node property = properties.append_child("property");
      set(property, "name", name);
      set(property, "value", value);
    }
  }

  void handle(const CheckEvent& check) {
    Group& device = group(check.device);
    device.seconds += check.seconds;
    pugi::xml_node test = device.node.append_child("testcase");
    const size_t slash = check.id.find('/');
    // The device is in the class name, because some readers merge cases whose two names are the same.
    set(test, "classname", check.device + "." + check.id.substr(0, slash));
    set(test, "name", check.id);
    set(test, "time", seconds(check.seconds));
    set(test, "file", check.file);
    test.append_attribute("line") = check.line;

    const Outcome& outcome = check.outcome;
    if (is_trouble(check)) {
      const bool skipped = outcome.status == Status::skip;
      add_detail(test, outcome.status == Status::fail ? "failure" : "error",
                 skipped ? "required_skipped" : name_of(outcome.cause),
                 fmt::format("{}{}\nrepeat: {}", skipped ? "required, and skipped: " : "", outcome.message,
                             check.repeat));
    } else if (outcome.status == Status::compiled) {
      add_detail(test, "skipped", {}, "compiled, and not run");
    } else if (outcome.status != Status::pass) {
      add_detail(test, "skipped", {},
                 (outcome.status == Status::xfail ? "known failure: " : "") + outcome.message);
    }
    if (!check.output.empty()) test.append_child("system-out").text() = printable(check.output).c_str();
  }

  void handle(const EndEvent& end) {
    // A reader looks only at the cases, so a run that is no pass must not leave them all green.
    if (end.verdict == Verdict::interrupted ||
        (end.verdict == Verdict::inconclusive && end.doubt != Doubt::error)) {
      pugi::xml_node test = group("gpuvet").node.append_child("testcase");
      set(test, "classname", "gpuvet");
      set(test, "name", "verdict");
      add_detail(test, "error", name_of(end.verdict), end.message + "\n" + problems_);
    }
    for (auto& [name, device] : groups_) {
      add_totals(device.node);
      set(device.node, "time", seconds(device.seconds));
    }
    add_totals(root_);
    set(root_, "time", seconds(end.seconds));
    document_.save(writer_, "  ");
  }

  FileWriter writer_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::map<std::string, Group> groups_;
  StartEvent start_;
  std::string problems_;
};

}  // namespace

std::unique_ptr<Reporter> open_junit(const std::string& path) { return std::make_unique<Junit>(path); }

}  // namespace gpuvet
