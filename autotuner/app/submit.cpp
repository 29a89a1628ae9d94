#include "app/submit.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/sbatch.h"
#include "base/process.h"
#include "base/text.h"
#include "plan/space/architecture.h"

namespace launchtune {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// So that it cannot be taken for an option.
std::string as_argument(const fs::path& path) {
  return path.string().starts_with('-') ? "./" + path.string() : path.string();
}

/// All but --shard and --out.
Words shard_command(const SubmitOptions& options) {
  const RunOptions& run = options.run;
  Words words{fs::read_symlink("/proc/self/exe"), options.plan ? "plan" : "run"};
  for (const fs::path& config : run.sweep.configs) words.push_back(as_argument(config));
  const auto add = [&](const char* name, std::string_view value) {
    if (!value.empty()) words.push_back(fmt::format("{}={}", name, value));
  };
  for (const std::string& kernel : run.sweep.kernels) add("--kernel", kernel);
  add("--database", run.sweep.database.native());
  add("--library", run.sweep.library.native());
  add("--budget", run.sweep.budget);
  if (run.sweep.jobs > 0) add("--jobs", std::to_string(run.sweep.jobs));
  if (run.sweep.no_cache) words.emplace_back("--no-cache");
  if (run.sweep.quiet) words.emplace_back("--quiet");
  if (options.plan) {
    add("--arch", options.arch);
    if (options.device_sms > 0) add("--device-sms", std::to_string(options.device_sms));
    append(words, {"--top=10", "--force"});
    return words;
  }
  add("--counters", name_of(run.counters));
  if (run.audit != RunOptions().audit) add("--audit", name_of(run.audit));
  if (run.measure.ladder) add("--ladder", name_of(*run.measure.ladder));
  add("--strategy", run.sweep.strategy);
  add("--seed", run.sweep.seed);
  add("--devices", run.devices);
  for (const std::string& metric : run.measure.metrics) add("--metric", metric);
  if (run.allow_mps) words.emplace_back("--allow-mps");
  if (run.measure.no_diagnosis) words.emplace_back("--no-diagnosis");
  words.emplace_back("--resume");
  return words;
}

/// A shell's quoting, only to show a command.
std::string shown(const Words& words) {
  Words quoted;
  for (const std::string& word : words) {
    const bool plain = std::ranges::all_of(word, [](char c) {
      return is_word_character(c) || contains("-=/.,:%", {&c, 1});
    });
    quoted.push_back(plain && !word.empty() ? word : "'" + replace_all(word, "'", "'\\''") + "'");
  }
  return printable(join(quoted, " "));
}

struct Job {
  std::string number;
  std::string cluster;  ///< Empty unless Slurm has chosen among several.
};

/// What sbatch has printed: a number, perhaps with a semicolon and a cluster.
std::optional<Job> job_in(const std::string& output) {
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> parts = split(trim(line), ';');
    if (parse_count(parts[0]))
      return Job{std::string(parts[0]), std::string(parts.size() > 1 ? parts[1] : "")};
  }
  return std::nullopt;
}

/// Slurm gives a task one CPU, and its GPU would idle while that compiles.
std::string cpus_option(const SubmitOptions& options, const SbatchOptions& user) {
  constexpr unsigned kUsualCpus = 4;
  const unsigned jobs = options.run.sweep.jobs;
  if (user.chooses_cpus || (options.plan && jobs == 0)) return "";
  return fmt::format("--cpus-per-task={}", jobs > 0 ? jobs : kUsualCpus);
}

/// One submission of a suite, whose files lie under one folder.
class Submission {
 public:
  Submission(const SubmitOptions& options, const SbatchOptions& user, fs::path folder)
      : options_(options), user_(user), folder_(std::move(folder)) {}

  [[nodiscard]] fs::path shards() const { return folder_ / "shards"; }
  [[nodiscard]] fs::path logs() const { return folder_ / "logs"; }
  [[nodiscard]] fs::path count_file() const { return shards() / "count"; }
  [[nodiscard]] fs::path shard_script() const { return shards() / "shard.sh"; }
  [[nodiscard]] fs::path merge_script() const { return shards() / "merge.sh"; }

  [[nodiscard]] Words array_call(const std::vector<std::size_t>& numbers, std::size_t count,
                                 const std::string& cpus) const {
    Words words{"sbatch", "--job-name=launchtune", "--requeue", "--open-mode=append",
                log_option(fs::absolute(logs()), "shard-%a.log")};
    if (!cpus.empty()) words.push_back(cpus);
    append(words, user_.shards);
    // The last --gres replaces the others.
    if (!options_.plan && !user_.asks_for_gpu)
      words.push_back(fmt::format("--gres={}{}gpu:1", user_.gres, user_.gres.empty() ? "" : ","));
    const std::string limit = options_.at_once > 0 ? fmt::format("%{}", options_.at_once) : "";
    append(words, {"--parsable", "--array=" + array_indexes(numbers) + limit,
                   as_argument(shard_script()), std::to_string(count), as_argument(shards())});
    append(words, shard_command(options_));
    return words;
  }

  /// It follows the shards however they end, so that it can name those that are missing.
  [[nodiscard]] Words merge_call(const Job& array) const {
    Words words{"sbatch"};
    append(words, user_.merge);
    append(words, {"--job-name=launchtune-merge", log_option(fs::absolute(logs()), "merge.log")});
    append(words, options_.merge_options);
    if (!array.cluster.empty()) words.push_back("--clusters=" + array.cluster);
    if (!array.number.empty()) words.push_back("--dependency=afterany:" + array.number);
    if (options_.wait || user_.waits) words.emplace_back("--wait");
    append(words, {"--parsable", as_argument(merge_script())});
    append(words, merge_command());
    return words;
  }

  [[nodiscard]] Words merge_command() const {
    return {fs::read_symlink("/proc/self/exe"),
            "merge",
            as_argument(shards()),
            "--out",
            as_argument(folder_),
            "--force"};
  }

  /// The number of shards of an earlier submission to this folder.
  [[nodiscard]] std::optional<std::size_t> earlier_count() const {
    std::error_code ignored;
    return fs::exists(count_file(), ignored) ? parse_count(trim(read_input(count_file(), {})))
                                             : std::nullopt;
  }

  void write_files(std::size_t count) const {
    std::error_code ignored;
    for (const fs::path& each : {shards(), logs()}) fs::create_directories(each, ignored);
    write_file(shard_script(), kShardScript);
    write_file(merge_script(), kMergeScript);
    write_file(count_file(), std::to_string(count) + '\n');
  }

  /// After a first submission that Slurm has refused.
  void remove_files() const {
    std::error_code ignored;
    for (const fs::path& each : {count_file(), shard_script(), merge_script(), shards(), logs()})
      fs::remove(each, ignored);
  }

 private:
  const SubmitOptions& options_;
  const SbatchOptions& user_;
  fs::path folder_;
};

std::size_t count_shards(const SubmitOptions& options, const Submission& submission,
                         const Spec& spec) {
  const std::optional<std::size_t> earlier = submission.earlier_count();
  const Location where = Location::of_file(options.run.out);
  if (earlier && !options.run.resume)
    throw InputError(where, "shards were already submitted to this folder",
                     "Add --resume to finish them, or choose another --out.");
  if (earlier && options.shards > 0 && options.shards != *earlier)
    throw InputError(where, fmt::format("this suite was split into {}", counted(*earlier, "shard")),
                     "Leave --shards out.");
  return earlier.value_or(options.shards > 0 ? options.shards : spec.kernels.size());
}

std::vector<std::size_t> unfinished_shards(const Submission& submission, std::size_t count) {
  std::vector<std::size_t> numbers;
  for (std::size_t number = 1; number <= count; ++number) {
    if (!holds_finished_run(submission.shards() / std::to_string(number)))
      numbers.push_back(number);
  }
  return numbers;
}

Finished call_sbatch(Words words) {
  const std::optional<fs::path> sbatch = find_in_path("sbatch");
  if (!sbatch)
    throw EnvironmentError("sbatch is not in PATH",
                           "Submit from a Slurm login node, or use `run --shard I/N` and `merge`.");
  words[0] = *sbatch;
  return run_to_end({std::move(words)});
}

/// `modest_call` is for nodes that have fewer CPUs than launchtune would like.
Job submit_array(const Submission& submission, const Words& call, const Words& modest_call,
                 bool first) {
  try {
    Finished finished = call_sbatch(call);
    if (finished.status != 0 && modest_call != call) finished = call_sbatch(modest_call);
    if (const auto job = job_in(finished.output); job && finished.status == 0) return *job;
    throw EnvironmentError("sbatch refused the shards: " + std::string(trim(finished.output)),
                           "Correct the options after `--`; --dry-run shows the whole command.");
  } catch (const EnvironmentError&) {
    if (first) submission.remove_files();
    throw;
  }
}

}  // namespace

int submit_jobs(const SubmitOptions& options, const std::function<void(std::string_view)>& report) {
  const Spec spec = load_for_run(options.run);
  if (!options.arch.empty()) limits_of_architecture(options.arch, Location::of_file("--arch"));
  const SbatchOptions user = sort_sbatch_options(options.sbatch);
  if (!options.run.out.empty() && holds_finished_run(options.run.out))
    throw InputError(Location::of_file(options.run.out), "a finished run is already there",
                     "Choose another --out.");
  std::optional<RunFolder> folder(std::in_place, options.run.out, Existing::refuse);
  const fs::path path = folder->path();
  const Submission submission(options, user, path);
  const bool first = !submission.earlier_count();
  const std::size_t count = count_shards(options, submission, spec);
  const std::vector<std::size_t> numbers = unfinished_shards(submission, count);
  const Words array_call = submission.array_call(numbers, count, cpus_option(options, user));
  if (options.dry_run) {
    if (!numbers.empty()) report(shown(array_call) + '\n');
    report(shown(submission.merge_call({numbers.empty() ? "" : "JOB"})) + '\n');
    return kFine;
  }

  submission.write_files(count);
  Job array;
  if (!numbers.empty()) {
    array = submit_array(submission, array_call, submission.array_call(numbers, count, ""), first);
    report(fmt::format("Job {}: shards {} of {}.\n", array.number, array_indexes(numbers), count));
  }
  folder.reset();  // the merge writes there
  const Finished merge = call_sbatch(submission.merge_call(array));
  const std::optional<Job> job = job_in(merge.output);
  if (!job) {
    throw EnvironmentError(
        "sbatch refused the merge: " + std::string(trim(merge.output)),
        "The shards stay queued. When they have ended, run: " + shown(submission.merge_command()));
  }
  report(printable(fmt::format("Job {}: the merge, into {}. The logs go to {}.", job->number,
                               path.string(), submission.logs().string())) +
         '\n');
  if (!options.wait && !user.waits) return kFine;
  if (std::error_code ignored; fs::exists(submission.logs() / "merge.log", ignored))
    report(read_input(submission.logs() / "merge.log", {}));
  // Slurm gives 1, the status of a finding, also for a job that was killed.
  if (merge.status == kBadInput || holds_finished_run(path)) return merge.status;
  throw EnvironmentError("the merge did not finish", "Submit again with --resume.");
}

}  // namespace launchtune
