// Acts out the Pretence in the file `pretence`, and then prints its arguments.

#include <iostream>

#include "base/files.h"
#include "support/pretence.h"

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

void serve(Link& link, const Pretence& pretence, bool launched) {
  for (nlohmann::json request = link.receive(); request[0] != "go"; request = link.receive()) {
    link.send("unloaded", 99);  // as another thread might
    link.send("reply", reply_to(request, pretence, launched));
  }
}

void act(Pretence pretence) {
  Link link(environment_variable(kSocketVariable));
  const CaptureSettings settings = link.receive()[1];
  for (const nlohmann::json& message : pretence.news)
    link.send(message[0].get<std::string>().c_str(), message[1]);
  if (settings.list) return;
  const auto ask = [&](const char* question) {
    link.send(question, pretence.launch.symbol);
    return link.receive()[1].get<bool>();
  };
  link.send("module", 1, nlohmann::json::binary(pretence.cubin));
  if (!ask("wanted")) return;
  while (pretence.launches > 0 && !ask("launch")) --pretence.launches;
  if (pretence.launches == 0) return;
  for (const Pretence::Memory& memory : pretence.memory) {
    if (memory.variable.empty()) pretence.launch.allocations.push_back({memory.range()});
  }
  link.send("image", nlohmann::json::binary(pretence.image));
  link.send("objects", nlohmann::json::binary(pretence.objects));
  link.send("before", pretence.launch);
  serve(link, pretence, false);
  if (pretence.dies_in_launch) std::abort();
  link.send("after", SeenEnd{.idle = true});
  serve(link, pretence, true);
}

}  // namespace
}  // namespace launchtune::test

int main(int argc, char** argv) {
  using namespace launchtune;
  int status = 0;
  try {
    const test::Pretence pretence = nlohmann::json::from_cbor(read_file("pretence"));
    status = pretence.status;
    test::act(pretence);
  } catch (const std::exception& error) {
    if (dynamic_cast<const LinkLost*>(&error) == nullptr) std::cerr << error.what() << "\n";
  }
  for (int i = 1; i < argc; ++i) std::cout << argv[i] << "\n";
  return status;
}
