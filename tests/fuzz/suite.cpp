// A suite, as `lint` reads it: every flaw is a mistake that can be shown, and nothing is thrown.
#include <utility>

#include "core/checks/validate.hpp"
#include "core/suite/document.hpp"
#include "tests/fuzz/input.hpp"

void gpuvet::testing::try_input(std::string_view bytes) {
  const std::string path = as_file(bytes);
  Mistakes mistakes;
  const SuiteFile suite = load_suite(path, mistakes);
  // The cases of a check are much alike.
  const Node* last = nullptr;
  for (const Case& test : suite.cases) {
    if (std::exchange(last, test.check.get()) != test.check.get())
      validate(test, standard_backends(), mistakes);
  }
  print_mistakes(mistakes, path, suite.files);
  insist(!suite.cases.empty() || suite.only_definitions || !mistakes.empty());
}
