#pragma once

// Each command returns its exit status, or throws an Error that main turns into one.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace launchtune {

enum ExitStatus { kFine = 0, kFinding = 1, kBadInput = 2, kBadEnvironment = 3, kSignalled = 128 };

/// What the commands that read configs share.
struct SweepOptions {
  std::vector<std::filesystem::path> configs;
  std::vector<std::string> kernels;
  std::filesystem::path database;
  std::filesystem::path library;
  unsigned jobs = 0;  ///< 0 for all allowed cores.
  bool no_cache = false;
  bool quiet = false;
  std::string budget;  ///< These three are empty for what the config says.
  std::string strategy;
  std::string seed;
};

struct RunOptions {
  SweepOptions sweep;
  std::filesystem::path out;
  bool force = false;
  bool resume = false;
  std::string shard;
  std::string devices;
  std::string counters = "auto";
  std::string audit = "auto";
  std::string ladder;  ///< Empty for what the config says.
  bool no_diagnosis = false;
  std::vector<std::string> metrics;
  std::size_t top = 10;
};

struct PlanOptions {
  SweepOptions sweep;
  std::string arch;
  int device_sms = 0;
  bool json = false;
  std::size_t top = 0;
  std::string shard;
  std::filesystem::path out;  ///< Empty to save nothing.
  bool force = false;
};

struct BenchOptions {
  SweepOptions sweep;  ///< A stored run may be among its configs.
  std::filesystem::path winners;
  std::filesystem::path out;
  bool force = false;
  std::size_t workers = 5;
  std::vector<std::string> flags;  ///< For Google Benchmark.
};

struct CompareCommand {
  std::filesystem::path base;
  std::filesystem::path next;
  std::string format = "text";
  std::vector<std::string> thresholds;
  std::vector<std::string> kernels;
  std::filesystem::path winners;
  std::string only;
  std::vector<std::string> allowed;
  bool strict = false;
};

struct HistoryOptions {
  std::filesystem::path folder;
  std::filesystem::path baseline;
  std::filesystem::path page;
  std::string format = "text";
  std::vector<std::string> thresholds;
};

struct MergeOptions {
  std::vector<std::filesystem::path> shards;
  std::filesystem::path out;
  bool force = false;
  std::size_t top = 10;
};

struct SubmitOptions {
  RunOptions run;
  bool plan = false;
  std::string arch;
  int device_sms = 0;
  std::size_t shards = 0;  ///< 0 for one for each kernel.
  std::size_t at_once = 0;
  bool wait = false;
  bool dry_run = false;
  std::vector<std::string> sbatch;
  std::vector<std::string> merge_options;
};

struct ReportOptions {
  std::filesystem::path run;
  std::string format = "text";
  std::size_t top = 10;
};

struct OccupancyOptions {
  std::filesystem::path file;  ///< Empty if the numbers are given.
  std::string arch;
  int registers = 0;
  std::string block;
  std::string shared = "0";
  std::string grid;
  int device_sms = 0;
  std::string kernel;
  std::optional<int> cap;
  std::vector<std::string> defines;
  std::vector<std::filesystem::path> includes;
  bool json = false;
};

struct DoctorOptions {
  bool require_gpu = false;
};

/// How the user's project compiles a source.
struct ProjectOptions {
  std::filesystem::path database;
  bool no_database = false;
  std::string target;
  std::vector<std::string> defines;
  std::vector<std::filesystem::path> includes;
};

struct InitOptions {
  std::filesystem::path source;
  std::filesystem::path out;  ///< Empty for beside the source, and "-" for standard output.
  bool force = false;
  std::vector<std::string> kernels;
  std::string arch = "sm_90";
  ProjectOptions project;
};

struct CaptureOptions {
  std::vector<std::string> program;
  std::string kernel;         ///< Empty to list them.
  std::string launch = "1";   ///< A number, or "costliest".
  std::filesystem::path out;  ///< Empty for the kernel's name.
  bool force = false;
  std::filesystem::path source;
  ProjectOptions project;
  std::uint64_t max_size = std::uint64_t{8} << 30;
  double wait_s = 60;
  bool stop = false;
  std::optional<double> tolerance;
  std::vector<std::string> ignored;
  std::size_t top = 20;
};

struct ExportOptions {
  std::vector<std::filesystem::path> runs;
  std::filesystem::path out;  ///< Empty for a folder called `name`.
  std::string name = "tuned";
  std::vector<std::string> kernels;
  std::filesystem::path config_folder;
  bool baseline = false;
  bool compromise = false;
  std::vector<std::filesystem::path> binaries;  ///< To check, in place of writing.
};

int init_command(const InitOptions& options);
int capture_command(const CaptureOptions& options);
int export_command(const ExportOptions& options);
int run_command(const RunOptions& options);
int plan_command(const PlanOptions& options);
int bench_command(const BenchOptions& given);
int compare_command(const CompareCommand& options);
int history_command(const HistoryOptions& options);
int merge_command(const MergeOptions& options);
int submit_command(const SubmitOptions& options);
int report_command(const ReportOptions& options);
int occupancy_command(const OccupancyOptions& options);
int doctor_command(const DoctorOptions& options);

}  // namespace launchtune
