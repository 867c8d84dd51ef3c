#include "core/selftest/faults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/run/backends.hpp"
#include "core/suite/document.hpp"
#include "core/suite/key.hpp"
#include "core/suite/reader.hpp"
#include "core/suite/selection.hpp"

namespace gpuvet::selftest {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr Cause causes[] = {Cause::expectation, Cause::fault, Cause::crash, Cause::timeout};

Names cause_names() {
  Names names;
  for (const Cause cause : causes) names.push_back(name_of(cause));
  return names;
}

constexpr Key of_fault[] = {
    {"name", takes::text, "The case is `selftest/NAME`"},
    {"description", takes::text, "What goes wrong"},
    {"plant", takes::texts, "[Faults](plugins.md) to plant"},
    {"check", takes::text, "The id of the hardware case that must catch them"},
    {"beside", takes::texts, "Cases that run with it"},
    {"timeout", takes::duration, "The cases' deadline for running"},
    {"cause", takes::choice(cause_names), "How the check must fail"},
    {"says", takes::texts, "Phrases that its message must hold"},
    {"metric", takes::text, "The metric that must miss its limit"},
    {"names_place", takes::boolean, "The message must name where the fault was planted"}};
constexpr Section fault_keys{.keys = of_fault};

constexpr Key of_list[] = {format_key,
                           {"simulate", takes::keyed<takes::backend, takes::texts>, "Planted in every trial"},
                           {"fault", takes::some<takes::table<fault_keys>>, "One trial each"}};
constexpr Section list_keys{.keys = of_list};

std::string read_plants(const Reader& reader, const Node* node) {
  return fmt::format("{}", fmt::join(reader.texts(node), ";"));
}

std::string read_check(const Reader& reader, const Node* node, const Names& ids) {
  const std::optional<std::string> id = reader.text(node);
  if (id && std::ranges::count(ids, *id) == 0)
    reader.mistake(node->place,
                   fmt::format("the hardware suites have no case \"{}\"{}", *id, suggestion(*id, ids)));
  return id.value_or("");
}

// A short `timeout` would otherwise shorten the compiler's too.
NodePtr read_deadlines(const Reader& reader, const Node& table) {
  if (!reader.duration(table.find("timeout"))) return nullptr;
  const NodePtr patient = std::make_shared<const Node>(Node{table.place, Text{"60s"}});
  return std::make_shared<const Node>(
      Node{table.place, Table{*table.entry("timeout"), {"compile_timeout", table.place, patient}}});
}

Fault read_fault(const Reader& reader, const Node& table, const Names& ids) {
  if (!reader.table(&table, fault_keys)) return {};
  Fault fault{.id = "selftest/" + reader.text(reader.required(table, "name")).value_or(""),
              .description = reader.text(table.find("description")).value_or(""),
              .line = table.place.line,
              .plant = read_plants(reader, reader.required(table, "plant")),
              .check = read_check(reader, reader.required(table, "check"), ids),
              .deadlines = read_deadlines(reader, table),
              .cause = causes[reader.choice(table.find("cause"), cause_names(), "cause").value_or(0)],
              .phrases = reader.texts(table.find("says")),
              .metric = reader.text(table.find("metric")).value_or(""),
              .names_place = reader.boolean(table.find("names_place")).value_or(false)};
  fault.checks.push_back(fault.check);
  for (const Node* other : reader.one_or_more(table.find("beside")))
    fault.checks.push_back(read_check(reader, other, ids));
  if (table.find("plant") && fault.plant.empty())
    reader.mistake(table.find("plant")->place, "nothing is planted");
  return fault;
}

void read_list(const Reader& reader, const Node& document, const Names& ids, FaultList& list) {
  reader.table(&document, list_keys);
  const std::vector<std::string> backends = backend_names();
  reader.table(document.find("simulate"), Names(backends.begin(), backends.end()));
  for (const Entry& backend : reader.entries(document.find("simulate")))
    list.simulated[backend.key] = read_plants(reader, backend.value.get());
  for (const Node* table : reader.one_or_more(document.find("fault"))) {
    Fault fault = read_fault(reader, *table, ids);
    if (fault.id == healthy_id || std::ranges::count(list.faults, fault.id, &Fault::id) != 0)
      reader.mistake(table->place, fmt::format("the name of {} is taken", fault.id));
    list.faults.push_back(std::move(fault));
  }
  if (list.faults.empty()) reader.missing(document, "the file has no [[fault]]");
}

}  // namespace

FaultList load_faults(const std::string& path, const std::vector<Case>& cases) {
  Names ids;
  for (const Case& test : cases) ids.push_back(test.id);
  FaultList list{.path = path};
  Mistakes mistakes;
  if (const NodePtr document = read_document(path, format_version, mistakes))
    read_list(Reader({}, path, mistakes), *document, ids, list);
  if (const size_t count = print_mistakes(mistakes, path); count != 0)
    throw UsageError(counted(count, "mistake") + " in the list of faults; nothing ran");
  return list;
}

}  // namespace gpuvet::selftest
