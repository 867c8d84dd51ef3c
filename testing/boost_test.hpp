// The cases of a TOML suite as Boost.Test cases:
//
//   GPUVET_TEST_SUITE(kernels, Suite("tests/kernels.toml").options({"--backend", "cuda"}))
//
// The first of them to be reached runs all that are enabled, in one gpuvet, and each then reports its own
// result.
#pragma once

#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "suite.hpp"

namespace gpuvet {
namespace testing {

// Adds the test suite `name` to the one that is open. It must live until the tests end.
class BoostSuite {
 public:
  BoostSuite(const char* name, Suite suite, const char* file, size_t line) : suite_(std::move(suite)) {
    // Boost.Test owns the units.
    auto* top = new Group(name, file, line);
    boost::unit_test::framework::current_auto_test_suite().add(top);
    try {
      cases_ = suite_.list();
    } catch (const std::exception& error) {
      // Nothing may be thrown before main.
      const std::string text = error.what();
      top->add(new Test("is_valid", file, line, [text] { BOOST_ERROR(text); }));
    }
    for (const Case& test : cases_) add(*top, test);
  }
  BoostSuite(const BoostSuite&) = delete;
  BoostSuite& operator=(const BoostSuite&) = delete;

 private:
  using Group = boost::unit_test::test_suite;
  using Test = boost::unit_test::test_case;

  // --run_test gives the replaced characters a meaning, and Boost.Test refuses two units of one name.
  std::string free_name(const Group& parent, std::string wanted) {
    const std::string reserved = " \t\r\n:*@+!/,&";
    std::replace_if(
        wanted.begin(), wanted.end(), [&](char c) { return reserved.find(c) != std::string::npos; }, '_');
    std::string name = wanted;
    for (int copy = 2; !names_.emplace(&parent, name).second; ++copy)
      name = wanted + "_" + std::to_string(copy);
    return name;
  }

  void add(Group& top, const Case& test) {
    const size_t slash = test.id.find('/');
    Group*& group = groups_[test.id.substr(0, slash)];
    if (group == nullptr) {
      group = new Group(free_name(top, test.id.substr(0, slash)), test.file, 1);
      top.add(group);
    }
    auto* unit = new Test(free_name(*group, test.id.substr(slash + 1)), test.file, test.line,
                          [this, &test] { report(test); });
    unit->p_description.value = test.description;
    for (const std::string& tag : test.tags) unit->add_label(tag);
    // Only a precondition can make a skip.
    unit->add_precondition([this, &test](boost::unit_test::test_unit_id) {
      const Result& result = result_of(test);
      boost::test_tools::assertion_result applies(result.passed || !result.failures.empty());
      for (const std::string& skip : result.skips) applies.message() << skip << ". ";
      return applies;
    });
    group->add(unit);
    units_.push_back(unit);
  }

  const Result& result_of(const Case& test) {
    if (results_.count(test.id) != 0) return results_.at(test.id);
    std::vector<Case> enabled;
    for (size_t index = 0; index < cases_.size(); ++index) {
      if (units_[index]->is_enabled()) enabled.push_back(cases_[index]);
    }
    try {
      results_ = suite_.run(enabled, enabled.size() == cases_.size());
    } catch (const std::exception& error) {
      for (const Case& each : enabled) results_[each.id].failures.emplace_back(error.what());
    }
    return results_.at(test.id);
  }

  void report(const Case& test) {
    const Result& result = result_of(test);
    for (const std::string& skip : result.skips) BOOST_TEST_MESSAGE(skip);
    std::string text = test.file + ":" + std::to_string(test.line) + ": " + test.id;
    for (const std::string& failure : result.failures) text.append("\n").append(failure);
    BOOST_CHECK_MESSAGE(result.passed && result.failures.empty(), text);
  }

  Suite suite_;
  std::vector<Case> cases_;
  std::vector<Test*> units_;  // one for each case
  std::map<std::string, Group*> groups_;
  std::set<std::pair<const Group*, std::string>> names_;
  std::map<std::string, Result> results_;
};

}  // namespace testing
}  // namespace gpuvet

#define GPUVET_TEST_SUITE(name, ...)                                                                        \
  static ::gpuvet::testing::BoostSuite gpuvet_suite_##name(#name, ::gpuvet::testing::__VA_ARGS__, __FILE__, \
                                                           __LINE__);
