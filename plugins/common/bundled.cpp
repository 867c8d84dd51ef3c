#include "plugins/common/bundled.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "plugins/support/boundary.hpp"
#include "plugins/support/elf.hpp"
#include "plugins/support/identity.hpp"

namespace gpuvet::plugin {
namespace {

namespace fs = std::filesystem;

// Mapped, since a library can hold half a gigabyte. A damaged one has none, and the loader then says why.
std::vector<std::string> needed_names(const fs::path& library) {
  const size_t size = fs::file_size(library);
  const int file = open(library.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) return {};
  const std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });

  std::vector<std::string> names;
  try {
    const Elf elf({static_cast<const char*>(start), size});
    const Elf::Section* dynamic = elf.section(".dynamic");
    const Elf::Section* strings = elf.section(".dynstr");
    for (size_t offset = 0; dynamic && strings && offset < dynamic->sh_size; offset += sizeof(Elf64_Dyn)) {
      const auto entry = read_at<Elf64_Dyn>(elf.contents(*dynamic), offset);
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string_view rest = elf.contents(*strings).substr(entry.d_un.d_val);
      names.emplace_back(rest.substr(0, rest.find('\0')));
    }
  } catch (const Failure&) {
    return {};
  }
  return names;
}

// dlopen with RTLD_NOLOAD would go on to open the machine's own copy, to compare it.
bool is_loaded(std::string name) {
  const auto matches = [](dl_phdr_info* object, size_t, void* wanted) {
    return fs::path(object->dlpi_name).filename() == *static_cast<std::string*>(wanted) ? 1 : 0;
  };
  return dl_iterate_phdr(matches, &name) != 0;
}

}  // namespace

fs::path bundled_folder() { return plugin_file().parent_path() / "bundled"; }

bool is_bundled(const fs::path& library) {
  std::error_code absent;
  return fs::equivalent(library.parent_path().parent_path().parent_path(), bundled_folder(), absent);
}

std::string bundle_lines(std::string_view role, const fs::path& folder,
                         std::initializer_list<std::string_view> patterns) {
  std::string lines;
  for (const std::string_view pattern : patterns)
    lines += fmt::format("{} {}\n", role, (folder / pattern).string());
  return lines;
}

Paths bundled_needs(const fs::path& library) {
  const fs::path folder = library.parent_path();
  if (!is_bundled(library)) return {};
  Paths needs;
  for (const std::string& name : needed_names(library)) {
    if (fs::exists(folder / name) && !is_loaded(name)) needs.push_back(folder / name);
  }
  return needs;
}

}  // namespace gpuvet::plugin
