#include "core/report/document.hpp"

#include <filesystem>

#include "core/base/replace.hpp"

namespace gpuvet {
namespace {

class Document : public Reporter {
 public:
  Document(const std::string& path, std::string (*render)(Runs), Writing writing)
      : path_(path), render_(render), writing_(writing) {
    if (is_stream(path)) stream_ = open_output(path);
  }

  void add(const RunEvent& event) override {
    const bool first = runs_.empty();
    record(runs_, event);
    if (first && stream_.get() < 0) write();
  }

  void flush(std::string_view) override {
    if (runs_.empty() || !runs_.back().ended) return;
    write();
    runs_.clear();  // the next output can use the memory
  }

 private:
  void write() const {
    const std::string text = render_(runs_);
    if (stream_.get() >= 0)
      write_all(stream_.get(), text, path_);
    else if (writing_ == Writing::atomically)
      replace(text);
    else
      write_all(open_to_write(path_).get(), text, path_);
  }

  void replace(const std::string& text) const {
    try {
      replace_file(path_, text);
    } catch (const std::system_error&) {
      // With no room for a draft, an earlier pass would stay.
      std::error_code absent;
      std::filesystem::resize_file(path_, 0, absent);
      throw;
    }
  }

  std::string path_;
  std::string (*render_)(Runs);
  Writing writing_;
  Descriptor stream_;
  std::vector<RunRecord> runs_;
};

}  // namespace

std::unique_ptr<Reporter> open_document(const std::string& path, std::string (*render)(Runs),
                                        Writing writing) {
  return std::make_unique<Document>(path, render, writing);
}

}  // namespace gpuvet
