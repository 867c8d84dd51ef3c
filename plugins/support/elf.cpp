#include "plugins/support/elf.hpp"

#include <algorithm>
#include <limits>

#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin {
namespace {

std::uint64_t end_of(std::uint64_t offset, std::uint64_t size) {
  return offset + std::min(size, std::numeric_limits<std::uint64_t>::max() - offset);
}

}  // namespace

bool is_elf(std::string_view image) { return image.starts_with(ELFMAG); }

std::uint64_t declared_size(std::string_view image) {
  if (image.size() < sizeof(Elf64_Ehdr)) return sizeof(Elf64_Ehdr);
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  return std::max(end_of(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)),
                  end_of(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (end_of(offset, size) > bytes.size()) throw Failure(GPUVET_BAD_IMAGE, "the ELF image is truncated");
  return bytes.substr(offset, size);
}

Elf::Elf(std::string_view image) : image_(image), header_(read_at<Elf64_Ehdr>(image, 0)) {
  for (size_t index = 0; index < header_.e_shnum; ++index) {
    sections_.push_back({read_at<Elf64_Shdr>(image, header_.e_shoff + index * sizeof(Elf64_Shdr))});
  }
  for (Section& section : sections_) section.name = string_at(header_.e_shstrndx, section.sh_name);
}

const Elf::Section* Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::vector<Elf::Symbol> Elf::symbols(std::string_view table) const {
  std::vector<Symbol> symbols;
  const Section* found = section(table);
  for (size_t offset = 0; found != nullptr && offset < found->sh_size; offset += sizeof(Elf64_Sym)) {
    const auto symbol = read_at<Elf64_Sym>(contents(*found), offset);
    symbols.push_back({symbol, string_at(found->sh_link, symbol.st_name)});
  }
  return symbols;
}

std::string_view Elf::contents(const Section& section) const {
  return slice(image_, section.sh_offset, section.sh_size);
}

std::string_view Elf::contents(const Symbol& symbol) const {
  const Section& home = sections_.at(symbol.st_shndx);
  return slice(contents(home), symbol.st_value - home.sh_addr, symbol.st_size);
}

std::string_view Elf::string_at(size_t table, size_t offset) const {
  const std::string_view rest = contents(sections_.at(table)).substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace gpuvet::plugin
