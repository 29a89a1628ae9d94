#include "project/capture/host/launch_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/names.h"
#include "plan/compile/ptx.h"
#include "plan/spec/spec.h"
#include "project/capture/host/kernel_pattern.h"
#include "project/capture/host/reach.h"

namespace launchtune {
namespace {

constexpr const char* kWithoutGraphs = "Turn the program's use of graphs off for one run.";
constexpr const char* kWaitLonger =
    "Raise --wait if it was only busy. A kernel that waits for the host, or for another kernel, "
    "cannot run alone.";
constexpr const char* kMendTheProgram =
    "Check that the program runs without errors by itself, with compute-sanitizer.";

void refuse_obstacle(const SeenLaunch& launch) {
  switch (launch.obstacle) {
    case SeenLaunch::Obstacle::none:
      return;
    case SeenLaunch::Obstacle::undivided_graph:
      throw Refusal("its CUDA graph cannot be paused at this kernel: " + printable(launch.failure),
                    kWithoutGraphs);
    case SeenLaunch::Obstacle::graph_being_recorded:
      throw Refusal("another stream is recording a CUDA graph, which a pause would spoil",
                    std::string(kWithoutGraphs) + " Or choose another launch with --launch.");
    case SeenLaunch::Obstacle::never_idle:
      throw Refusal("the GPU did not become idle before the launch", kWaitLonger);
    case SeenLaunch::Obstacle::failed:
      throw Refusal("CUDA reports " + printable(launch.failure), kMendTheProgram);
  }
}

/// With __block_size__, the driver also takes a block of one thread, and a grid of clusters.
void spell_out_block(const KernelFacts& facts, SeenLaunch& launch) {
  launch.block = facts.required_block.value_or(launch.block);
  for (std::size_t axis = 0; facts.grid_counts_clusters && facts.cluster && axis < 3; ++axis)
    launch.grid.at(axis) *= facts.cluster->at(axis);
}

/// A handle can be stored anywhere, so all are kept. One that cannot be replayed matters only if
/// the kernel uses it, which the replay shows where the parameters do not.
std::vector<SeenTexture> usable_textures(std::vector<SeenTexture> textures,
                                         const SeenLaunch& launch) {
  std::erase_if(textures, [&](const SeenTexture& each) {
    const auto is_handle = [&](const std::vector<std::uint8_t>& bytes) {
      return bytes.size() == sizeof each.texture.handle &&
             std::memcmp(bytes.data(), &each.texture.handle, bytes.size()) == 0;
    };
    if (each.obstacle.empty() || std::ranges::none_of(launch.parameters, is_handle))
      return !each.obstacle.empty();
    throw Refusal(fmt::format("its texture has {}, which is not supported", each.obstacle),
                  "Build its arguments in C++: see docs/registration.md.");
  });
  return textures;
}

}  // namespace

bool LaunchRecorder::hear(Link& link, const nlohmann::json& message) {
  const nlohmann::json& word = message.at(0);
  note_times(link, message);
  if (word == "module") keep_module(link, message.at(1), message.at(2).get_binary());
  if (word == "unloaded") cubins_[&link].erase(message.at(1).get<std::int64_t>());
  if (word == "sighting") snapshot_.other_launches.push_back(message.at(1));
  if (word == "wanted") {
    const std::string symbol = message.at(1);
    launched_.insert(function_name(source_name(symbol)));
    link.send("answer", names_kernel(choice_.pattern, symbol));
  }
  if (word == "launch") {
    if (++launches_ == choice_.number) chosen_ = &link;
    link.send("answer", launches_ == choice_.number);
  }
  if (word == "image") image_ = message.at(1).get_binary();
  if (word == "objects") objects_ = message.at(1).get_binary();
  if (word == "before") before(link, message.at(1));
  if (word == "after") after(link, message.at(1));
  return !complete_;
}

void LaunchRecorder::part(const Link& link) {
  cubins_.erase(&link);
  times_.part(link);
  if (&link == chosen_ && !complete_)
    throw Refusal("the program ended during the launch", kMendTheProgram);
}

void LaunchRecorder::note_times(const Link& link, const nlohmann::json& message) {
  if (message.at(0) != "kernels") return;
  for (const LaunchTally& tally : message.at(1).get<std::vector<LaunchTally>>()) {
    if (names_kernel(choice_.pattern, tally.symbol)) times_.add(link, tally);
  }
}

std::string LaunchRecorder::warning() const {
  return costlier_launch_warning(times_.of([](const std::string&) { return true; }),
                                 choice_.number);
}

void LaunchRecorder::keep_module(const Link& link, std::int64_t id,
                                 const std::vector<std::uint8_t>& image) {
  std::string cubin(image.begin(), image.end());
  try {
    const auto is_named = [&](const std::string& symbol) {
      return names_kernel(choice_.pattern, symbol);
    };
    if (std::ranges::any_of(kernel_symbols(Elf(cubin)), is_named))
      cubins_[&link][id] = std::move(cubin);
  } catch (const UnreadableBinary&) {
    return;  // if it is the kernel's own, that is refused for want of code
  }
}

const std::string& LaunchRecorder::cubin_of(const Link& link, const SeenLaunch& launch) {
  const std::string* found = nullptr;
  bool ambiguous = false;
  // The driver does not always say which module it is.
  for (const auto& [id, cubin] : cubins_[&link]) {
    const Elf elf(cubin);
    if (std::ranges::count(kernel_symbols(elf), launch.symbol) == 0) continue;
    if (kernel_facts(elf, launch.symbol).registers != launch.registers && id != launch.module)
      continue;
    if (id == launch.module) return cubin;
    ambiguous = ambiguous || (found != nullptr && *found != cubin);
    found = &cubin;
  }
  if (ambiguous)
    throw Refusal("several modules have a kernel of this name",
                  "Give the kernels different names.");
  if (found != nullptr) return *found;
  throw Refusal("the driver did not show the kernel's machine code",
                "Describe the kernel with `launchtune init`.");
}

void LaunchRecorder::save_linked_ptx(int architecture) {
  const std::vector<std::string> texts =
      ptx_of_each(std::string(objects_.begin(), objects_.end()), architecture);
  const auto own = std::ranges::find_if(texts, [&](const std::string& text) {
    return std::ranges::count(ptx_entries(text), snapshot_.launch.symbol) > 0;
  });
  snapshot_.has_ptx = own != texts.end();
  for (auto text = texts.begin(); snapshot_.has_ptx && text != texts.end(); ++text) {
    snapshot_.linked_ptx.push_back(
        text == own ? kCapturedPtx : fmt::format("linked-{}.ptx", text - texts.begin() + 1));
    write_file(snapshot_.folder / snapshot_.linked_ptx.back(), *text);
  }
}

void LaunchRecorder::save_ptx() {
  try {
    const int architecture = std::stoi(snapshot_.arch.substr(3));
    if (!objects_.empty()) return save_linked_ptx(architecture);
    const std::string ptx =
        ptx_with(std::string(image_.begin(), image_.end()), snapshot_.launch.symbol, architecture);
    snapshot_.has_ptx = !ptx.empty();
    if (snapshot_.has_ptx) write_file(snapshot_.folder / kCapturedPtx, ptx);
  } catch (const UnreadableBinary& error) {
    choice_.feedback.notice(fmt::format("cannot read the program's PTX: {}", error.what()));
  } catch (const EnvironmentError& error) {
    choice_.feedback.notice(fmt::format("cannot read the program's PTX: {}", error.what()));
  }
}

void LaunchRecorder::before(Link& link, SeenLaunch launch) {
  choice_.announce(launch.symbol);
  refuse_obstacle(launch);
  const std::string& image = cubin_of(link, launch);
  const Elf cubin(image);
  write_file(snapshot_.folder / kCapturedCubin, image);
  snapshot_.facts = kernel_facts(cubin, launch.symbol);
  snapshot_.arch = architecture_of(cubin);
  snapshot_.number = choice_.number;
  snapshot_.uses_heap = std::ranges::count(undefined_symbols(cubin), "malloc") > 0;
  spell_out_block(snapshot_.facts, launch);
  snapshot_.launch = std::move(launch);
  save_ptx();
  PausedProgram program(link, [&](const nlohmann::json& message) { note_times(link, message); });
  if (uses_textures(cubin, snapshot_.launch.symbol))
    snapshot_.textures = usable_textures(program.textures(), snapshot_.launch);
  save_inputs(program, variables(cubin), choice_.most_bytes, snapshot_, choice_.feedback);
  link.send("go", true);
}

void LaunchRecorder::after(Link& link, const SeenEnd& end) {
  if (!end.failure.empty())
    throw Refusal("CUDA reports " + printable(end.failure), kMendTheProgram);
  if (!end.idle) throw Refusal("the launch did not end", kWaitLonger);
  snapshot_.seconds = end.seconds;
  PausedProgram program(link, [&](const nlohmann::json& message) { note_times(link, message); });
  snapshot_.tell(choice_.feedback, "saving what the launch changed");
  if (!snapshot_.textures.empty()) program.textures();
  save_outputs(program, snapshot_);
  complete_ = true;
  link.send("go", false);
}

Snapshot LaunchRecorder::take() {
  if (complete_) {
    std::erase_if(snapshot_.other_launches,
                  [&](const SeenLaunch& each) { return each.symbol != snapshot_.launch.symbol; });
    for (SeenLaunch& each : snapshot_.other_launches) spell_out_block(snapshot_.facts, each);
    return std::move(snapshot_);
  }
  const std::string name = quote(choice_.pattern);
  if (launches_ > 0) {
    throw Refusal(fmt::format("{} was launched {}, so it has no launch {}", name,
                              counted(launches_, "time"), choice_.number),
                  fmt::format("Give --launch from 1 to {}.", launches_));
  }
  std::string remedy =
      launched_.empty() ? "" : suggest(choice_.pattern, {launched_.begin(), launched_.end()}) + " ";
  remedy += "Without --kernel, `capture` lists the kernels.";
  throw Refusal(fmt::format("the program launched no kernel {}", name), remedy);
}

}  // namespace launchtune
