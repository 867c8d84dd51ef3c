// A stream of worker messages is refused, or gives messages that can be used and sent on.
#include "core/base/files.hpp"
#include "core/run/messages.hpp"
#include "core/run/wire.hpp"
#include "tests/fuzz/input.hpp"

namespace gpuvet::testing {
namespace {

void use(const Request& /*request*/) {}

// As the supervisor does.
void use(const Reply& reply) {
  if (const auto* outcome = std::get_if<Outcome>(&reply.body))
    insist(!name_of(outcome->status).empty() && name_of(outcome->cause).size() < 20);
  if (const auto* built = std::get_if<Built>(&reply.body)) insist(built->compiled != nullptr);
}

template <class Message>
void read_all(const std::string& path, std::optional<Message> (Inbox::*next)()) {
  const Descriptor file = open_to_read(path);
  Inbox inbox;
  try {
    while (inbox.receive(file.get())) {
      while (const std::optional<Message> message = (inbox.*next)()) {
        use(*message);
        std::string frame;
        append_frame(frame, *message);
      }
    }
  } catch (const wire::Malformed&) {
  }
}

// Messages are in no file, so the seeds are made here.
void write_seeds(const std::string& folder) {
  const auto compiled = std::make_shared<const Compiled>(Compiled{.artefacts = {{"image", "code"}}});
  const auto leaf = std::make_shared<const Node>(Node{.value = Text{"text"}});
  const auto check = std::make_shared<const Node>(Node{.value = Table{{"key", {}, leaf}}});
  size_t count = 0;
  const auto save = [&](const auto& message) {
    std::string frame;
    append_frame(frame, message);
    write_all(open_to_write(folder + "/" + std::to_string(count++)).get(), frame, folder);
  };
  save(Request(BuildProgram{.program = {.units = {{.text = "text"}}}}));
  save(Request(RunCase{.test = {"id", std::make_shared<const Suite>(), check}, .builds = {compiled}}));
  save(Reply{Built{compiled}});
  save(Reply{Unable{}});
  save(Reply{std::vector<Telemetry>(1)});
  save(
      Reply{Outcome{.status = Status::fail, .cause = Cause::fault, .metrics = {{"name"}}, .pictures = {{}}}});
}

}  // namespace

void try_input(std::string_view bytes) {
  const std::string path = as_file(bytes);
  read_all(path, &Inbox::next_request);
  read_all(path, &Inbox::next_reply);
}

}  // namespace gpuvet::testing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  const std::string last = (*words)[*count - 1];
  if (std::filesystem::is_directory(last)) gpuvet::testing::write_seeds(last);
  return 0;
}
