// What is wrong with a suite file, gathered so that all of it can be shown at once.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/suite/node.hpp"

namespace gpuvet {

struct Mistake {
  std::string message;
  bool unknown_key = false;
  std::optional<size_t> offset;  // the byte to blame, in the value of the string at this place
};

class Mistakes {
 public:
  // The cases of a matrix repeat a mistake, so a place keeps only its first few, and each once.
  void add(Place place, Mistake mistake);
  void add(Place place, std::string message) { add(place, Mistake{std::move(message)}); }

  bool empty() const { return found_.empty(); }
  const std::multimap<Place, Mistake>& found() const { return found_; }

  // "file:line:column: error: message", for each in the files' order. `file` is the document as the user
  // named it, and `files` those that places number.
  std::vector<std::string> lines(const std::string& file, std::span<const std::string> files = {}) const;

 private:
  std::multimap<Place, Mistake> found_;
};

std::string error_line(const std::string& file, Place place, std::string_view message);

}  // namespace gpuvet
