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

int run_command(const RunOptions& options);
int plan_command(const PlanOptions& options);
int report_command(const ReportOptions& options);
int occupancy_command(const OccupancyOptions& options);
int doctor_command(const DoctorOptions& options);

}  // namespace launchtune
