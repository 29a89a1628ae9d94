#include "project/capture/host/launch_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/names.h"
#include "plan/spec/spec.h"
#include "project/capture/host/kernel_pattern.h"
#include "project/capture/host/reach.h"

namespace launchtune {
namespace {

constexpr const char* kWithoutGraphs = "Turn the program's use of graphs off for one run.";
constexpr const char* kAloneOnly = "launchtune sweeps ordinary launches, whose block size is free.";
constexpr const char* kWaitLonger =
    "Raise --wait if it was only busy. A kernel that waits for the host, or for another kernel, "
    "cannot run alone.";
constexpr const char* kMendTheProgram =
    "Check that the program runs without errors by itself, with compute-sanitizer.";

void refuse_obstacle(const SeenLaunch& launch) {
  switch (launch.obstacle) {
    case SeenLaunch::Obstacle::none:
      return;
    case SeenLaunch::Obstacle::cooperative:
      throw Refusal("it is a cooperative launch, which is not supported", kAloneOnly);
    case SeenLaunch::Obstacle::cluster:
      throw Refusal("it is launched in thread block clusters, which are not supported", kAloneOnly);
    case SeenLaunch::Obstacle::graph_being_recorded:
      throw Refusal("another stream is recording a CUDA graph, which a pause would spoil",
                    std::string(kWithoutGraphs) + " Or choose another launch with --launch.");
    case SeenLaunch::Obstacle::never_idle:
      throw Refusal("the GPU did not become idle before the launch", kWaitLonger);
    case SeenLaunch::Obstacle::failed:
      throw Refusal("CUDA reports " + printable(launch.failure), kMendTheProgram);
  }
}

}  // namespace

bool LaunchRecorder::hear(Link& link, const nlohmann::json& message) {
  const nlohmann::json& word = message.at(0);
  note_times(link, message);
  if (word == "module") keep_module(link, message.at(1), message.at(2).get_binary());
  if (word == "unloaded") cubins_[&link].erase(message.at(1).get<std::int64_t>());
  if (word == "graph") saw_graphs_ = true;
  if (word == "in_graph") saw_it_in_graph_ = true;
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

void LaunchRecorder::save_ptx() {
  try {
    const std::string ptx = ptx_with(std::string(image_.begin(), image_.end()),
                                     snapshot_.launch.symbol, std::stoi(snapshot_.arch.substr(3)));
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
  if (launch.program_has_textures && uses_textures(cubin, launch.symbol)) {
    throw Refusal("the kernel uses a texture or a surface, which is not supported",
                  "Build its arguments in C++: see docs/registration.md.");
  }
  write_file(snapshot_.folder / kCapturedCubin, image);
  snapshot_.facts = kernel_facts(cubin, launch.symbol);
  snapshot_.arch = architecture_of(cubin);
  snapshot_.number = choice_.number;
  snapshot_.launch = std::move(launch);
  save_ptx();
  PausedProgram program(link, [&](const nlohmann::json& message) { note_times(link, message); });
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
  save_outputs(program, snapshot_);
  complete_ = true;
  link.send("go", false);
}

Snapshot LaunchRecorder::take() {
  if (complete_) return std::move(snapshot_);
  const std::string name = quote(choice_.pattern);
  if (saw_it_in_graph_) {
    throw Refusal(fmt::format("{} is launched from a CUDA graph, which is not supported", name),
                  launches_ == 0
                      ? kWithoutGraphs
                      : fmt::format("{} Or give --launch up to {}.", kWithoutGraphs, launches_));
  }
  if (launches_ > 0) {
    throw Refusal(fmt::format("{} was launched {}, so it has no launch {}", name,
                              counted(launches_, "time"), choice_.number),
                  fmt::format("Give --launch from 1 to {}.", launches_));
  }
  std::string remedy =
      launched_.empty() ? "" : suggest(choice_.pattern, {launched_.begin(), launched_.end()}) + " ";
  remedy += saw_graphs_ ? "The program launches CUDA graphs, whose kernels are not supported."
                        : "Without --kernel, `capture` lists the kernels.";
  throw Refusal(fmt::format("the program launched no kernel {}", name), remedy);
}

}  // namespace launchtune
