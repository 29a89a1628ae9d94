#pragma once

// Each command returns its exit status, or throws an Error that main turns into one.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace launchtune {

enum ExitStatus { kFine = 0, kFinding = 1, kBadInput = 2, kBadEnvironment = 3, kSignalled = 128 };

/// What `run` and `plan` share.
struct SweepOptions {
  std::vector<std::filesystem::path> configs;
  std::vector<std::string> kernels;
  std::filesystem::path database;
  std::filesystem::path library;
  unsigned jobs = 0;  ///< 0 for all allowed cores.
  bool no_cache = false;
  bool quiet = false;
};

struct RunOptions {
  SweepOptions sweep;
  std::filesystem::path out;
  bool force = false;
  std::string counters = "auto";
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

struct InitOptions {
  std::filesystem::path source;
  std::filesystem::path out;  ///< Empty for beside the source, and "-" for standard output.
  bool force = false;
  std::vector<std::string> kernels;
  std::filesystem::path database;
  bool no_database = false;
  std::string target;
  std::string arch = "sm_90";
  std::vector<std::string> defines;
  std::vector<std::filesystem::path> includes;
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
int export_command(const ExportOptions& options);
int run_command(const RunOptions& options);
int plan_command(const PlanOptions& options);
int report_command(const ReportOptions& options);
int occupancy_command(const OccupancyOptions& options);
int doctor_command(const DoctorOptions& options);

}  // namespace launchtune
