#include "measure/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json_text.h"
#include "results/json/run_json.h"
#include "results/json/values.h"

namespace launchtune {
namespace {

constexpr const char* kIdentityFile = "identity.json";
constexpr std::size_t kChecksumDigits = 8;
/// A killed process loses nothing that it has written. This bounds what a power cut or a lost node
/// can.
constexpr double kFlushEveryS = 5;

std::string checksum_of(std::string_view record) {
  return Hasher().add(record).finish().substr(0, kChecksumDigits);
}

InputError stale(const fs::path& path, const std::string& difference) {
  return {Location::of_file(path), "this run cannot be resumed, because " + difference,
          "Undo that change, or start again with --force in place of --resume."};
}

/// The library's own conversion would take any real number.
std::size_t whole(const Json& number) { return number.get_ref<const Json::number_unsigned_t&>(); }

void replay_batch(const Json& record, ResumeState& past) {
  for (const Json& first : record.at("looks")) {
    const std::size_t row = whole(first.at(0));
    ResumeState::Timed& timed = past.timed[row] = {};
    timed.first.row = row;
    timed.first.code_hash = first.at(1);
    timed.first.rough_us = first.at(2);
    timed.first.blocks_per_sm = static_cast<int>(whole(first.at(3)));
  }
  for (const Json& sample : record.at("samples")) {
    const auto timed = past.timed.find(whole(sample.at(0)));
    if (timed == past.timed.end()) continue;
    timed->second.samples.push_back(
        {sample.at(1), std::max<std::size_t>(past.readings.size(), 1) - 1});
  }
  if (!record.at("reading").is_null()) past.readings.push_back(record.at("reading"));
}

void replay(const Json& record, ResumeState& past) {
  if (record.contains("card")) {
    if (!record.at("continues").get<bool>()) {
      past.timed.clear();
      past.readings.clear();
      past.counts.clear();
    }
    past.card = record.at("card");
    past.control = whole(record.at("control"));
    // The ladders will be others.
    std::erase_if(past.counts, [](const OccupancyReading& each) { return each.step.has_value(); });
  } else if (record.contains("failed")) {
    ResumeState::Failure failure{record.at("code_hash")};
    failure.status =
        enum_named<Status>(record.at("status").get<std::string>()).value_or(Status::crashed);
    failure.reason = record.at("reason");
    if (record.contains("rejection"))
      failure.rejection = parse_rejection(json_text(record.at("rejection")));
    past.failures[whole(record.at("failed"))] = std::move(failure);
  } else if (record.contains("chosen")) {
    past.chosen.push_back(whole(record.at("chosen")));
    past.searched_s = record.at("searched_s");
  } else if (record.contains("rebuilt")) {
    std::vector<std::size_t> rows(record.at("rebuilt").size());
    std::ranges::transform(record.at("rebuilt"), rows.begin(), whole);
    past.note_rebuilt(rows);
  } else if (record.contains("counts")) {
    for (const Json& count : record.at("counts")) {
      past.counts.push_back(
          {whole(count.at(0)), std::nullopt, count.at(1), record.contains("sampled")});
      if (count.size() > 2)
        past.counts.back().step = StepIndex{whole(count.at(2)), whole(count.at(3))};
    }
  } else {
    replay_batch(record, past);
  }
}

bool replay_line(std::string_view line, ResumeState& past) {
  const std::string_view record = line.substr(std::min(line.size(), kChecksumDigits + 1));
  if (!line.starts_with(checksum_of(record))) return false;
  replay(parse_json<Json>(record), past);
  return true;
}

}  // namespace

void ResumeState::note_rebuilt(const std::vector<std::size_t>& rows) {
  for (const std::size_t row : rows) {
    rebuilt.push_back(row);
    timed.erase(row);
    failures.erase(row);
  }
  std::erase_if(counts, [&](const OccupancyReading& each) {
    return std::ranges::binary_search(rows, each.row);
  });
}

ResumeState SweepJournal::recall() {
  ResumeState past;
  sound_bytes_ = 0;
  if (std::error_code ignored; stem_.empty() || !fs::exists(file(".log"), ignored)) return past;
  const std::string text = read_input(file(".log"), {});
  try {
    for (std::size_t end = 0; (end = text.find('\n', sound_bytes_)) != std::string::npos;
         sound_bytes_ = end + 1) {
      if (!replay_line(std::string_view(text).substr(sound_bytes_, end - sound_bytes_), past))
        break;
    }
  } catch (const Json::exception&) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, sound_bytes_), '\n') + 1;
    throw InputError(Location::of_file(file(".log")).at(static_cast<int>(line)),
                     "this is not a record of launchtune's journal",
                     "Delete this file to measure its sweep again, and keep the others.");
  }
  return past;
}

std::optional<Sweep> SweepJournal::recall_timed() const {
  if (std::error_code ignored; stem_.empty() || !fs::exists(file(".json"), ignored))
    return std::nullopt;
  return parse_stored_sweep(read_input(file(".json"), {}));
}

void SweepJournal::check_code(const SweepPlan& plan, std::size_t row,
                              const std::string& code_hash) const {
  const std::optional<Resources>& now = plan.rows().at(row).resources;
  if (code_hash == (now ? now->code_hash : "")) return;
  throw stale(stem_.parent_path(),
              fmt::format("{} now compiles to different code", printable(plan.label())));
}

void SweepJournal::append(const std::string& record) {
  if (stem_.empty()) return;
  const std::string line = fmt::format("{} {}\n", checksum_of(record), record);
  // A run may have more sweeps than it may keep files open.
  const Descriptor log(open(file(".log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  const bool flush = since_flushed_.seconds() > kFlushEveryS;
  if (log.get() < 0 || ftruncate(log.get(), static_cast<off_t>(sound_bytes_)) != 0 ||
      !write_all(log.get(), line) || (flush && fdatasync(log.get()) != 0)) {
    throw EnvironmentError(
        fmt::format("cannot write {}: {}", file(".log").string(), last_system_error()),
        "Free some disk space.");
  }
  if (flush) since_flushed_ = {};
  sound_bytes_ += line.size();
}

void SweepJournal::start(const std::string& card, std::size_t control, bool continues) {
  append(dump_line({{"card", card}, {"control", control}, {"continues", continues}}));
}

void SweepJournal::add_choice(std::size_t point, double searched_s) {
  append(dump_line({{"chosen", point}, {"searched_s", searched_s}}));
}

void SweepJournal::add_first_sample(const FirstSample& first) {
  if (!stem_.empty()) first_samples_.push_back(first);
}

void SweepJournal::add_sample(std::size_t row, double us) {
  if (!stem_.empty()) samples_.emplace_back(row, us);
}

void SweepJournal::end_batch(std::optional<double> reading) {
  Json first_samples = Json::array();
  for (const FirstSample& first : std::exchange(first_samples_, {}))
    first_samples.push_back({first.row, first.code_hash, first.rough_us, first.blocks_per_sm});
  append(dump_line({{"looks", std::move(first_samples)},
                    {"samples", std::exchange(samples_, {})},
                    {"reading", or_null(reading)}}));
}

void SweepJournal::add_failure(std::size_t row, const ResumeState::Failure& failure) {
  Json record{{"failed", row},
              {"code_hash", failure.code_hash},
              {"status", name_of(failure.status)},
              {"reason", failure.reason}};
  if (failure.rejection) record["rejection"] = parse_json<Json>(to_json(*failure.rejection));
  append(dump_line(record));
}

void SweepJournal::add_rebuilt(const std::vector<std::size_t>& rows) {
  if (!stem_.empty()) unlink(file(".json").c_str());
  append(dump_line({{"rebuilt", rows}}));
}

void SweepJournal::add_counts(const std::vector<OccupancyReading>& counts) {
  if (counts.empty()) return;
  Json list = Json::array();
  for (const OccupancyReading& count : counts) {
    list.push_back(count.step
                       ? Json{count.row, count.occupancy, count.step->ladder, count.step->step}
                       : Json{count.row, count.occupancy});
  }
  Json record{{"counts", std::move(list)}};
  if (counts[0].is_sampled) record["sampled"] = true;
  append(dump_line(record));
}

void SweepJournal::keep_timed(const Sweep& sweep) {
  if (!stem_.empty()) write_file(file(".json"), to_json(sweep));
}

void SweepJournal::forget() {
  if (!stem_.empty()) unlink(file(".log").c_str());
  sound_bytes_ = 0;
}

bool holds_journal(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kIdentityFile, ignored);
}

void begin_journal(const fs::path& folder, const Identity& identity) {
  if (holds_journal(folder)) {
    if (const auto difference = difference_between(load_identity(folder / kIdentityFile), identity))
      throw stale(folder, *difference);
    return;
  }
  remove_journal(folder);  // rows without their identity could be anyone's
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  write_file(folder / kIdentityFile, to_json(identity), Durability::lasting);
}

void remove_journal(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / kIdentityFile, ignored);  // first, so that what a kill leaves is no journal
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("sweep-") || name.starts_with(kIdentityFile))
      files.push_back(entry.path());
  }
  for (const fs::path& path : files) fs::remove(path, ignored);
  rmdir(folder.c_str());
}

}  // namespace launchtune
