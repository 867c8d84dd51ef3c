// Reading the 64-bit ELF files that every backend's compiler produces.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace gpuvet::plugin {

bool is_elf(std::string_view image);

// How long the file must be to hold all that its headers describe. Safe on a damaged or truncated image.
std::uint64_t declared_size(std::string_view image);

// Throws GPUVET_BAD_IMAGE unless the whole range is there.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

template <class Value>
Value read_at(std::string_view bytes, std::uint64_t offset) {
  Value value{};
  slice(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Borrows the image. Throws GPUVET_BAD_IMAGE.
class Elf {
 public:
  struct Section : Elf64_Shdr {
    std::string_view name;
  };
  struct Symbol : Elf64_Sym {
    std::string_view name;
  };

  explicit Elf(std::string_view image);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  // Null when there is none of that name.
  const Section* section(std::string_view name) const;
  // Empty when there is no such table.
  std::vector<Symbol> symbols(std::string_view table = ".symtab") const;
  std::string_view contents(const Section& section) const;
  std::string_view contents(const Symbol& symbol) const;

 private:
  std::string_view string_at(size_t table, size_t offset) const;

  std::string_view image_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace gpuvet::plugin
