#include "core/report/document.hpp"

#include <filesystem>
#include <utility>

#include "core/base/replace.hpp"

namespace gpuvet {
namespace {

class Document : public Reporter {
 public:
  Document(const std::string& path, Recorder recorder, std::string (*render)(Runs), Writing writing)
      : path_(path), recorder_(std::move(recorder)), render_(render), writing_(writing) {
    if (is_stream(path)) stream_ = open_output(path);
  }

  void add(const RunEvent& event) override {
    recorder_.add(event);
    ends_ = std::holds_alternative<EndEvent>(event);
    if (!std::exchange(started_, true) && stream_.get() < 0) write();
  }

  void flush(std::string_view) override {
    if (std::exchange(ends_, false)) write();
  }

 private:
  void write() const {
    const std::string text = render_(recorder_.runs());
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
  Recorder recorder_;
  std::string (*render_)(Runs);
  Writing writing_;
  Descriptor stream_;
  bool started_ = false;
  bool ends_ = false;  // with the last event, and the file does not yet say so
};

}  // namespace

std::unique_ptr<Reporter> open_document(const std::string& path, const Recorder& recorder,
                                        std::string (*render)(Runs), Writing writing) {
  return std::make_unique<Document>(path, recorder, render, writing);
}

}  // namespace gpuvet
