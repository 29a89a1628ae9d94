#include "project/capture/host/launch_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/spec/spec.h"
#include "project/capture/host/kernel_pattern.h"

namespace launchtune {
namespace {

bool is_named_by(const LaunchChoice& choice, const std::string& symbol) {
  return choice.is_symbol ? choice.pattern == symbol : names_kernel(choice.pattern, symbol);
}

std::string text_of_binary(const nlohmann::json& bytes) {
  return {bytes.get_binary().begin(), bytes.get_binary().end()};
}

}  // namespace

LaunchRecorder::LaunchRecorder(std::vector<LaunchChoice> choices, bool goes_on, Feedback feedback)
    : goes_on_(goes_on), feedback_(std::move(feedback)) {
  for (LaunchChoice& choice : choices) {
    Snapshot snapshot{.folder = choice.folder, .number = choice.number};
    wanted_.push_back({std::move(choice), std::move(snapshot)});
  }
}

bool LaunchRecorder::hear(Link& link, const nlohmann::json& message) {
  const nlohmann::json& word = message.at(0);
  overhear(link, message);
  if (word == "wanted") {
    const std::string symbol = message.at(1);
    launched_.insert(function_name(source_name(symbol)));
    link.send("answer", is_wanted(symbol));
  }
  if (word == "launch") link.send("answer", count_launch(link, message.at(1)));
  if (word == "image") code_[&link].image = text_of_binary(message.at(1));
  if (word == "objects") code_[&link].objects = text_of_binary(message.at(1));
  if (word == "before" || word == "after") on_pause(link, message);
  return std::ranges::any_of(wanted_,
                             [](const Wanted& each) { return !each.is_saved && !each.failure; });
}

void LaunchRecorder::part(const Link& link) {
  code_.erase(&link);
  times_.part(link);
  const auto paused = paused_.extract(&link);
  if (!paused) return;
  paused.mapped()->failure =
      std::make_exception_ptr(Refusal("the program ended during the launch", kMendTheProgram));
  if (!goes_on_) std::rethrow_exception(paused.mapped()->failure);
}

bool LaunchRecorder::is_wanted(const std::string& symbol) const {
  return std::ranges::any_of(wanted_,
                             [&](const Wanted& each) { return is_named_by(each.choice, symbol); });
}

/// What any thread of the program may say at any time.
void LaunchRecorder::overhear(const Link& link, const nlohmann::json& message) {
  const nlohmann::json& word = message.at(0);
  if (word == "module") keep_module(link, message.at(1), message.at(2).get_binary());
  if (word == "unloaded") code_[&link].cubins.erase(message.at(1).get<std::int64_t>());
  if (word == "sighting") sightings_.push_back(message.at(1));
  if (word != "kernels") return;
  for (const LaunchTally& tally : message.at(1).get<std::vector<LaunchTally>>()) {
    if (is_wanted(tally.symbol)) times_.add(link, tally);
  }
}

std::string LaunchRecorder::warning() const {
  return costlier_launch_warning(times_.of([](const std::string&) { return true; }),
                                 wanted_.at(0).choice.number);
}

void LaunchRecorder::keep_module(const Link& link, std::int64_t id,
                                 const std::vector<std::uint8_t>& image) {
  std::string cubin(image.begin(), image.end());
  try {
    if (std::ranges::any_of(kernel_symbols(Elf(cubin)),
                            [&](const std::string& symbol) { return is_wanted(symbol); }))
      code_[&link].cubins[id] = std::move(cubin);
  } catch (const UnreadableBinary&) {
    return;  // if it is the kernel's own, that is refused for want of code
  }
}

/// Returns whether it is a chosen one.
bool LaunchRecorder::count_launch(const Link& link, const std::string& symbol) {
  for (Wanted& each : wanted_) {
    if (!is_named_by(each.choice, symbol) || ++each.launches != each.choice.number) continue;
    each.was_met = paused_.emplace(&link, &each).second;
  }
  return paused_.contains(&link);
}

void LaunchRecorder::on_pause(Link& link, const nlohmann::json& message) {
  Wanted& wanted = *paused_.at(&link);
  PausedProgram program(link, [&](const nlohmann::json& news) { overhear(link, news); });
  try {
    if (message[0] == "before") {
      const SeenLaunch launch = message.at(1);
      save_before(program, launch, code_[&link], wanted.choice.admit(launch), wanted.snapshot,
                  feedback_);
      return link.send("go", true);
    }
    save_after(program, message.at(1), wanted.snapshot, feedback_);
    wanted.is_saved = true;
  } catch (const Error&) {
    if (!goes_on_) throw;
    wanted.failure = std::current_exception();
  }
  paused_.erase(&link);
  link.send("go", false);
}

Snapshot LaunchRecorder::take(std::size_t choice) {
  Wanted& wanted = wanted_.at(choice);
  if (wanted.failure) std::rethrow_exception(wanted.failure);
  if (wanted.is_saved) {
    Snapshot& snapshot = wanted.snapshot;
    std::ranges::copy_if(
        sightings_, std::back_inserter(snapshot.other_launches),
        [&](const SeenLaunch& each) { return each.symbol == snapshot.launch.symbol; });
    for (SeenLaunch& each : snapshot.other_launches) spell_out_block(snapshot.facts, each);
    return std::move(snapshot);
  }
  const std::string& pattern = wanted.choice.pattern;
  if (wanted.launches > 0) {
    throw Refusal(fmt::format("{} was launched {}, so it has no launch {}", quote(pattern),
                              counted(wanted.launches, "time"), wanted.choice.number),
                  fmt::format("Give --launch from 1 to {}.", wanted.launches));
  }
  std::string remedy =
      launched_.empty() ? "" : suggest(pattern, {launched_.begin(), launched_.end()}) + " ";
  remedy += "Without --kernel, `capture` lists the kernels.";
  throw Refusal(fmt::format("the program launched no kernel {}", quote(pattern)), remedy);
}

}  // namespace launchtune
