#include "project/capture/host/launch_saver.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/ptx.h"
#include "project/capture/host/reach.h"

namespace launchtune {
namespace {

constexpr const char* kWithoutGraphs = "Turn the program's use of graphs off for one run.";
constexpr const char* kWaitLonger =
    "Raise --wait if it was only busy. A kernel that waits for the host, or for another kernel, "
    "cannot run alone.";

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

const std::string& cubin_of(const ShownCode& code, const SeenLaunch& launch) {
  const std::string* found = nullptr;
  bool ambiguous = false;
  // The driver does not always say which module it is.
  for (const auto& [id, cubin] : code.cubins) {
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

void save_linked_ptx(const ShownCode& code, int architecture, Snapshot& snapshot) {
  const std::vector<std::string> texts = ptx_of_each(code.objects, architecture);
  const auto own = std::ranges::find_if(texts, [&](const std::string& text) {
    return std::ranges::count(ptx_entries(text), snapshot.launch.symbol) > 0;
  });
  snapshot.has_ptx = own != texts.end();
  for (auto text = texts.begin(); snapshot.has_ptx && text != texts.end(); ++text) {
    snapshot.linked_ptx.push_back(
        text == own ? kCapturedPtx : fmt::format("linked-{}.ptx", text - texts.begin() + 1));
    write_file(snapshot.folder / snapshot.linked_ptx.back(), *text);
  }
}

void save_ptx(const ShownCode& code, Snapshot& snapshot, const Feedback& feedback) {
  try {
    const int architecture = std::stoi(snapshot.arch.substr(3));
    if (!code.objects.empty()) return save_linked_ptx(code, architecture, snapshot);
    const std::string ptx = ptx_with(code.image, snapshot.launch.symbol, architecture);
    snapshot.has_ptx = !ptx.empty();
    if (snapshot.has_ptx) write_file(snapshot.folder / kCapturedPtx, ptx);
  } catch (const UnreadableBinary& error) {
    feedback.notice(fmt::format("cannot read the program's PTX: {}", error.what()));
  } catch (const EnvironmentError& error) {
    feedback.notice(fmt::format("cannot read the program's PTX: {}", error.what()));
  }
}

}  // namespace

void spell_out_block(const KernelFacts& facts, SeenLaunch& launch) {
  launch.block = facts.required_block.value_or(launch.block);
  for (std::size_t axis = 0; facts.grid_counts_clusters && facts.cluster && axis < 3; ++axis)
    launch.grid.at(axis) *= facts.cluster->at(axis);
}

void save_before(PausedProgram& program, SeenLaunch launch, const ShownCode& code,
                 std::uint64_t most_bytes, Snapshot& snapshot, const Feedback& feedback) {
  refuse_obstacle(launch);
  const std::string image = cubin_of(code, launch);  // modules may go while the program is asked
  const Elf cubin(image);
  write_file(snapshot.folder / kCapturedCubin, image);
  snapshot.facts = kernel_facts(cubin, launch.symbol);
  snapshot.arch = architecture_of(cubin);
  snapshot.uses_heap = std::ranges::count(undefined_symbols(cubin), "malloc") > 0;
  snapshot.image = std::make_shared<const std::string>(code.image);
  spell_out_block(snapshot.facts, launch);
  snapshot.launch = std::move(launch);
  save_ptx(code, snapshot, feedback);
  if (uses_textures(cubin, snapshot.launch.symbol))
    snapshot.textures = usable_textures(program.textures(), snapshot.launch);
  save_inputs(program, variables(cubin), most_bytes, snapshot, feedback);
}

void save_after(PausedProgram& program, const SeenEnd& end, Snapshot& snapshot,
                const Feedback& feedback) {
  if (!end.failure.empty())
    throw Refusal("CUDA reports " + printable(end.failure), kMendTheProgram);
  if (!end.idle) throw Refusal("the launch did not end", kWaitLonger);
  snapshot.seconds = end.seconds;
  snapshot.tell(feedback, "saving what the launch changed");
  if (!snapshot.textures.empty()) program.textures();
  save_outputs(program, snapshot);
}

}  // namespace launchtune
