#include "core/report/pictures.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>

#include "core/base/files.hpp"
#include "core/base/replace.hpp"

namespace gpuvet {
namespace {

// A part of a file's name that is safe in a shell and on any file system. Three fit in 255 bytes.
std::string tame(std::string_view text, size_t most) {
  constexpr std::string_view punctuation = "-_.=,+";
  std::string name;
  for (const char c : text) {
    const bool plain = std::isalnum(c, std::locale::classic()) ||
                       (!name.empty() && punctuation.find(c) != std::string_view::npos);
    if (plain)
      name += c;
    else if (c != ']' && !name.ends_with('_'))
      name += name.empty() || (c != '/' && c != '[') ? '_' : '.';
  }
  return name.substr(0, most);
}

class Pictures : public Reporter {
 public:
  explicit Pictures(const std::string& folder) : folder_(folder) { make_writable_folder(folder); }

  void add(const RunEvent& event) override {
    const auto* check = std::get_if<CheckEvent>(&event);
    if (check == nullptr) return;
    for (const Picture& picture : check->outcome.pictures) {
      std::string name = file_stem_of(*check) + "." + tame(picture.name, 50);
      // Some file systems ignore case. No tamed name has a tilde.
      if (const size_t use = ++uses_[boost::to_lower_copy(name, std::locale::classic())]; use > 1)
        name += fmt::format("~{}", use);
      const std::string path = folder_ / (name + ".png");
      unlink(path.c_str());  // it might be a link to somewhere else
      write_all(open_to_write(path).get(), picture.png, path);
    }
  }

  void flush(std::string_view) override {}

 private:
  std::filesystem::path folder_;
  std::map<std::string, size_t> uses_;
};

}  // namespace

std::string file_stem_of(const CheckEvent& check) {
  return tame(check.id, 150) + "." + tame(check.device, 30);
}

std::unique_ptr<Reporter> open_pictures(const std::string& folder) {
  return std::make_unique<Pictures>(folder);
}

}  // namespace gpuvet
