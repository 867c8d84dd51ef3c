#include "plugins/hip/code_object.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "plugins/common/probe.hpp"
#include "plugins/hip/comgr.hpp"
#include "plugins/support/elf.hpp"

namespace gpuvet::plugin::hip {
namespace {

constexpr std::string_view descriptor_suffix = ".kd";

// Bits of the kernel descriptor, under the names of the assembler's .amdhsa_ directives.
struct Field {
  const char* name;
  size_t offset;
  unsigned shift;
  unsigned width;
  int first_generation = 0;
  int last_generation = 99;
};

constexpr size_t resources_word = 48;
constexpr size_t properties_word = 56;
constexpr Field descriptor_fields[] = {
    {"float_round_mode_32", resources_word, 12, 2},   {"float_round_mode_16_64", resources_word, 14, 2},
    {"float_denorm_mode_32", resources_word, 16, 2},  {"float_denorm_mode_16_64", resources_word, 18, 2},
    {"dx10_clamp", resources_word, 21, 1, 0, 11},     {"ieee_mode", resources_word, 23, 1, 0, 11},
    {"fp16_overflow", resources_word, 26, 1, 9},      {"workgroup_processor_mode", resources_word, 29, 1, 10},
    {"wavefront_size32", properties_word, 10, 1, 10},
};

// 9 for gfx90a, 12 for gfx1201.
int generation(std::string_view metadata) {
  std::string_view name = metadata.substr(metadata.rfind("--gfx") + 5);
  name = name.substr(0, name.find_first_of(":\n"));
  if (name.size() > 2) name.remove_suffix(2);
  int number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

}  // namespace

std::string list_code(std::string_view image) {
  if (generation(metadata_text(image)) < 8) return {};  // LLVM aborts when asked to disassemble these
  const Elf elf(image);
  std::vector<Elf::Symbol> symbols = elf.symbols();
  std::ranges::sort(symbols, {}, &Elf::Symbol::st_value);
  std::string text;
  for (const Elf::Symbol& symbol : symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || mentions_probe(symbol.name))
      continue;
    text += fmt::format("{}:\n{}\n", symbol.name, disassemble(image, elf.contents(symbol)));
  }
  return text;
}

std::string describe_code_object(std::string_view image) {
  const Elf elf(image);
  std::string text = metadata_text(image);
  const int target = generation(text);
  text += "sections:\n";
  for (const Elf::Section& section : elf.sections()) {
    if (!section.name.empty()) text += fmt::format("  - {}\n", section.name);
  }
  for (const Elf::Symbol& symbol : elf.symbols()) {
    if (!symbol.name.ends_with(descriptor_suffix)) continue;
    text +=
        fmt::format("descriptor {}:\n", symbol.name.substr(0, symbol.name.size() - descriptor_suffix.size()));
    for (const Field& field : descriptor_fields) {
      if (target < field.first_generation || target > field.last_generation) continue;
      const auto word = read_at<std::uint32_t>(elf.contents(symbol), field.offset);
      text += fmt::format("  {}: {}\n", field.name, word >> field.shift & ((1U << field.width) - 1));
    }
  }
  return text;
}

std::vector<std::string> pointed_at_symbols(std::string_view image, std::string_view table) {
  const Elf elf(image);
  const std::vector<Elf::Symbol> symbols = elf.symbols(".dynsym");
  const auto array = std::ranges::find(symbols, table, &Elf::Symbol::name);
  const Elf::Section* relocations = elf.section(".rela.dyn");
  if (array == symbols.end() || relocations == nullptr) return {};

  std::vector<std::string> names(array->st_size / sizeof(Elf64_Addr));
  for (size_t offset = 0; offset < relocations->sh_size; offset += sizeof(Elf64_Rela)) {
    const auto relocation = read_at<Elf64_Rela>(elf.contents(*relocations), offset);
    const size_t slot = (relocation.r_offset - array->st_value) / sizeof(Elf64_Addr);
    if (slot >= names.size()) continue;
    // A relative relocation refers to the null symbol, whose value is zero.
    const Elf64_Addr address = symbols.at(ELF64_R_SYM(relocation.r_info)).st_value + relocation.r_addend;
    const auto symbol = std::ranges::find(symbols, address, &Elf::Symbol::st_value);
    if (symbol != symbols.end()) names[slot] = symbol->name;
  }
  return names;
}

}  // namespace gpuvet::plugin::hip
