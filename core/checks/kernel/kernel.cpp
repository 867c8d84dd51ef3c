#include "core/checks/kernel/kernel.hpp"

#include <fmt/core.h>

#include "core/checks/kernel/agreement.hpp"
#include "core/checks/kernel/binding.hpp"
#include "core/checks/kernel/keep.hpp"
#include "core/checks/kernel/keys.hpp"
#include "core/checks/kernel/layout.hpp"
#include "core/checks/kernel/read.hpp"
#include "core/checks/kernel/read_arguments.hpp"
#include "core/checks/kernel/refine.hpp"
#include "core/checks/kernel/run.hpp"

namespace gpuvet::kernel {
namespace {

class KernelCheck : public Check {
 public:
  explicit KernelCheck(std::shared_ptr<const Spec> spec) : spec_(std::move(spec)) {}

  Plan plan() const override {
    return {
        .programs = {whole_program(*spec_)},
        .runs = !spec_->launches.empty() || spec_->load.refused,
        .ending = spec_->ending,
        .golden_files = spec_->launches.empty() ? std::vector<std::string>() : golden_files(*spec_),
        .dump_inputs = [spec = spec_](const Compiled& build, std::uint64_t seed, const std::string& folder) {
          return dump_buffers(*spec, bind(*spec, build, seed).buffers, nullptr, folder);
        }};
  }

  Outcome run(const RunContext& context) const override {
    try {
      if (!context.draft_token.empty()) return run_kernels(with_drafts(*spec_, context.draft_token), context);
      return run_kernels(*spec_, context);
    } catch (const Unsupported& lack) {
      return skipped(lack.what());
    }
  }

 private:
  std::shared_ptr<const Spec> spec_;
};

Load read_load(const Reader& reader, const Node* table) {
  if (!reader.table(table, load_keys)) return {};
  const Number keep = reader.number(table->find("keep")).value_or(1);
  if (std::isnan(keep) || keep < 0 || keep > 1)
    reader.mistake(table->find("keep")->place, "expected a share from 0 to 1");
  return {static_cast<double>(keep), reader.boolean(table->find("refused")).value_or(false)};
}

size_t count_refusals(Keys keys) {
  size_t count = 0;
  for (const std::string_view key : {"load", "launch"}) {
    for (const Node* table : keys.reader.one_or_more(keys.table.find(key))) {
      count += keys.reader.boolean(table->find("refused")) == true ? 1 : 0;
    }
  }
  return count;
}

// Refuses a check that could not fail, or that has keys which nothing would look at.
void check_purpose(const Spec& spec, Keys setup, Keys stated) {
  const Reader& reader = setup.reader;
  const auto refuse = [&](std::initializer_list<std::string_view> keys, std::string_view reason) {
    for (const std::string_view key : keys) {
      const Entry* entry = setup.table.entry(key);
      const bool cleared =
          entry != nullptr && entry->value->as<Array>() && entry->value->as<Array>()->empty();
      if (entry != nullptr && !cleared)
        reader.mistake(entry->place, fmt::format("\"{}\" has no effect: {}", key, reason));
    }
  };
  const size_t refusals = count_refusals(setup);
  if (refusals != count_refusals(stated)) {
    reader.mistake(setup.table.place, R"(a control cannot change "refused", which is an expectation)");
  }
  // After other mistakes, what follows might only be their echo.
  const bool tries = stated.table.find("expect") != nullptr || stated.table.find("compile") != nullptr;
  if (tries && !reader.mistakes().empty()) return;

  if (spec.expectations.empty() && refusals == 0 && !spec.program.expected.stated() &&
      !spec.ending.stated()) {
    reader.missing(stated.table,
                   R"(the check expects nothing, so it could not fail; add "expect" or "compile")");
  } else if (spec.program.expected.ok == false || spec.load.refused) {
    return;  // an overlay that expects this may well inherit launches
  } else if (spec.launches.empty()) {
    refuse({"expect", "output", "not_output", "faults", "load", "symbols", "runs", "timing", "pictures"},
           "the check has no launch");
  } else if (spec.ending.faults) {
    refuse({"expect", "runs", "timing", "pictures"}, "no buffer can be read after a fault");
  }
}

void name_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

Spec read_spec(Keys setup, Keys stated) {
  Spec spec{.program = {.program = read_program(setup.reader, setup.table)}};
  spec.program.expected =
      read_compile_expectation(stated.reader, stated.table.find("compile"), spec.program.program);
  spec.load = read_load(setup.reader, setup.table.find("load"));
  spec.buffers = read_buffers(setup.reader, setup.table.find("buffers"));
  read_launches(setup.reader, setup.table.find("launch"), spec);
  spec.symbols = read_symbols(setup.reader, setup.table.find("symbols"), spec.buffers);
  spec.expectations = read_expectations(stated.reader, stated.table, spec);
  read_reporting(stated.reader, stated.table, spec);
  spec.ending = read_ending(stated.reader, stated.table);
  if (&setup.table == &stated.table)
    spec.reference = read_reference(stated, spec);  // a control uses its check's
  check_purpose(spec, setup, stated);
  if (spec.program.expected.ok == false || spec.load.refused) {
    spec.launches.clear();
    spec.schedule = {};
    spec.symbols.clear();
    spec.ending = {};
  }

  Source& first = spec.program.program.units.front();
  // A flag keeps a program from being merged with others, whose image would be cut somewhere else.
  if (spec.load.keep < 1) first.flags |= GPUVET_NO_VENDOR_CACHE;
  for (const Launch& launch : spec.launches) name_once(first.kernels, launch.kernel);
  for (const Buffer& buffer : spec.buffers) {
    if (!buffer.symbol.empty() && !spec.launches.empty()) name_once(first.variables, buffer.symbol);
  }
  for (const Symbol& symbol : spec.symbols) name_once(first.variables, symbol.name);
  return spec;
}

std::unique_ptr<Check> parse(Keys setup, Keys stated) {
  std::vector<std::shared_ptr<Spec>> specs;
  std::unique_ptr<Check> check = read_refined(setup, stated, read_spec, [&](Spec spec) {
    return std::make_unique<KernelCheck>(specs.emplace_back(std::make_shared<Spec>(std::move(spec))));
  });
  return with_witnesses(std::move(check), std::move(specs));
}

}  // namespace

Kind kind() {
  return {.name = "kernel", .keys = &kernel_keys, .replacements = replacements(), .parse = parse};
}

}  // namespace gpuvet::kernel
