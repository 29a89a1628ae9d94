#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// What can be learnt about a source file and its headers without compiling them.
///
/// Every #include is followed, whatever the #if around it, so the set of files errs wide. Headers
/// of the toolkit and of the system are not among them.
struct SourceScan {
  struct File {
    fs::path path;
    std::string stamp;
    std::string hash;
    bool exported = false;      ///< `launchtune export` wrote it.
    std::string uncapped_hash;  ///< Of the text without its `__maxnreg__` attributes.
  };

  std::vector<File> files;
  std::string hash;                   ///< Of the files' contents, wherever they lie.
  std::string own_hash;               ///< The same, without the exported ones.
  bool has_computed_include = false;  ///< An #include names a macro, so `files` may be incomplete.
  bool mentions_groups = false;       ///< It may synchronise a grid or a cluster.
  std::string why_not_nvrtc;  ///< A file is saved in a form that only nvcc reads, and the remedy.
  std::set<std::string> kernels;              ///< The names that follow __global__.
  std::set<std::string> template_parameters;  ///< The names declared in `template <...>`.
};

/// Throws InputError at `where` if the source cannot be read.
SourceScan scan_source(const fs::path& source, const std::vector<fs::path>& include_folders,
                       const Location& where, const std::vector<fs::path>& pre_includes = {});

/// "k.cu:12" for a place of these tokens in the first scanned file that has them, or "".
std::string find_in_sources(const SourceScan& scan, const std::vector<std::string_view>& wanted);

/// Throws InputError if a scanned file has been edited since: a sweep must not mix two versions of
/// a kernel.
void check_unchanged(const SourceScan& scan);

/// A file's size, identity and times of change, or "" if it is missing. It differs after any edit.
std::string stamp_of(const fs::path& path);

}  // namespace launchtune
