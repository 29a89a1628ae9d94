// Acts out the Pretence in the file `pretence`, and then prints its arguments.

#include <iostream>

#include "base/files.h"
#include "support/scripted_launches.h"

namespace launchtune::test {
namespace {

nlohmann::json reply_to(const nlohmann::json& request, const Pretence& pretence, bool launched) {
  if (request[0] == "textures") return pretence.textures;
  for (const Pretence::Memory& memory : pretence.memory) {
    const AddressRange whole = memory.range();
    if (request[0] == "variable" && request[1] == memory.variable) return memory.address;
    if (request[0] == "locate" && whole.holds(request[1])) return Place{memory.kind, whole};
    if (request.size() < 3 || !whole.holds(request[1].at("address"))) continue;
    const AddressRange range = request[1];
    const auto& bytes = launched && !memory.after.empty() ? memory.after : memory.before;
    const std::size_t first = std::min<std::size_t>(range.address - memory.address, bytes.size());
    std::string part(bytes.begin() + static_cast<std::ptrdiff_t>(first), bytes.end());
    part.resize(range.bytes);
    if (request[0] == "differs") return read_file(request[2].get<std::string>()) != part;
    write_file(request[2].get<std::string>(), part);
  }
  return request[0] == "locate" ? nlohmann::json(Place()) : nlohmann::json(0);
}

/// Returns what launchtune says with its `go`.
bool serve(Link& link, const Pretence& pretence, bool launched) {
  for (;;) {
    const nlohmann::json request = link.receive();
    if (request[0] == "go") return request[1];
    link.send("unloaded", 99);  // as another thread might
    link.send("reply", reply_to(request, pretence, launched));
  }
}

void pause_at_launch(Link& link, const Pretence& pretence) {
  SeenLaunch launch = pretence.launch;
  for (const Pretence::Memory& memory : pretence.memory) {
    if (memory.variable.empty()) launch.allocations.push_back({memory.range()});
  }
  link.send("image", nlohmann::json::binary(pretence.image));
  link.send("objects", nlohmann::json::binary(pretence.objects));
  link.send("before", launch);
  if (!serve(link, pretence, false)) return;
  if (pretence.dies_in_launch) std::abort();
  link.send("after", SeenEnd{.idle = true});
  serve(link, pretence, true);
}

/// Returns whether its result is right.
bool act(const Pretence& pretence) {
  using Task = CaptureSettings::Task;
  Link link(environment_variable(kSocketVariable));
  const CaptureSettings settings = link.receive()[1];
  for (const nlohmann::json& message : pretence.news)
    link.send(message[0].get<std::string>().c_str(), message[1]);
  if (settings.task == Task::list || settings.task == Task::swap)
    return pretence.time_us.empty() || act_timed_launches(link, settings, pretence);
  const auto ask = [&](const char* question) {
    link.send(question, pretence.launch.symbol);
    return link.receive()[1].get<bool>();
  };
  link.send("module", 1, nlohmann::json::binary(pretence.cubin));
  const int launches = ask("wanted") ? pretence.launches : 0;
  for (int launch = 0; launch < launches; ++launch) {
    if (!ask("launch")) continue;
    pause_at_launch(link, pretence);
    if (settings.task == Task::capture_one) break;
  }
  return true;
}

}  // namespace
}  // namespace launchtune::test

int main(int argc, char** argv) {
  using namespace launchtune;
  int status = 0;
  try {
    const test::Pretence pretence = nlohmann::json::from_cbor(read_file("pretence"));
    status = pretence.status;
    if (!test::act(pretence)) {
      status = pretence.wrong_status;
      std::cout << "WRONG\n";
    }
  } catch (const std::exception& error) {
    if (dynamic_cast<const LinkLost*>(&error) == nullptr) std::cerr << error.what() << "\n";
  }
  for (int i = 1; i < argc; ++i) std::cout << argv[i] << "\n";
  return status;
}
