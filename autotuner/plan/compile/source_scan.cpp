#include "plan/compile/source_scan.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/export_marks.h"
#include "base/hash.h"
#include "base/text.h"
#include "plan/compile/tokens.h"
#include "plan/compile/written_caps.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string why_not_nvrtc(const fs::path& path, const std::string& lines) {
  const char* form = lines.starts_with("\ufeff") ? "starts with a byte order mark (BOM)"
                     : contains(lines, "\r")     ? "has lines that end in CR alone"
                                                 : nullptr;
  if (form == nullptr) return "";
  return fmt::format("{} {}, which only nvcc reads; save it as plain UTF-8 with LF line ends",
                     path.string(), form);
}

class Scanner {
 public:
  Scanner(const std::vector<fs::path>& folders, const Location& where)
      : folders_(folders), where_(where) {}

  SourceScan scan(const fs::path& source, const std::vector<fs::path>& pre_includes) {
    enqueue(source);
    for (const fs::path& header : pre_includes) follow('"' + header.string() + '"', "/");
    for (std::size_t next = 0; next < pending_.size(); ++next) read(fs::path(pending_[next]));
    scan_.hash = hasher_.finish();
    scan_.own_hash = own_hasher_.finish();
    return std::move(scan_);
  }

 private:
  using Tokens = std::vector<std::string_view>;

  /// A header that is reached through a link finds its own neighbours beside the link, so only
  /// folders are resolved.
  void enqueue(const fs::path& path) {
    std::error_code ignored;
    if (seen_
            .insert(fs::weakly_canonical(fs::absolute(path).parent_path(), ignored) /
                    path.filename())
            .second) {
      pending_.push_back(path);
    }
  }

  void read(const fs::path& path) {
    const std::string stamp = stamp_of(path);
    const std::string bytes = read_input(path, where_, kLargestSource);
    if (pending_.size() == 1 && (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))) {
      throw InputError(where_, fmt::format("{} is saved as UTF-16", path.string()),
                       "Save it as UTF-8.");
    }
    const std::string hash = Hasher().add(bytes).finish();
    const std::string uncapped = without_maxnreg(bytes);
    scan_.files.push_back(
        {path, stamp, hash, bytes.starts_with(kGeneratedMark),
         uncapped.size() == bytes.size() ? hash : Hasher().add(uncapped).finish()});
    hasher_.add(scan_.files.back().hash);
    if (!scan_.files.back().exported) own_hasher_.add(scan_.files.back().hash);

    if (bytes.starts_with("\177ELF")) return;
    const std::string lines = replace_all(bytes, "\r\n", "\n");
    if (scan_.why_not_nvrtc.empty()) scan_.why_not_nvrtc = why_not_nvrtc(path, lines);
    const std::string code = replace_all(replace_all(lines, "\r", "\n"), "\\\n", "");
    for (const char* word : {"this_grid", "this_cluster", ".cluster", "envreg"})
      scan_.mentions_groups = scan_.mentions_groups || contains(code, word);
    const Tokens tokens = tokens_of(code);
    for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
      if (tokens[i - 1] == "#" && tokens[i] == "include_next") scan_.has_computed_include = true;
      if ((tokens[i - 1] == "#" && tokens[i] == "include") ||
          (tokens[i - 1] == "__has_include" && tokens[i] == "(")) {
        follow(std::string_view(code).substr(tokens[i + 1].data() - code.data()),
               path.parent_path());
      }
      if (tokens[i - 1] == "__global__") note_kernel(tokens, i);
      if (tokens[i - 1] == "template" && tokens[i] == "<") note_template_parameters(tokens, i);
    }
  }

  /// `rest` is the file from the header's name on.
  void follow(std::string_view rest, const fs::path& own_folder) {
    const bool quoted = rest[0] == '"';
    const std::size_t end = quoted || rest[0] == '<' ? rest.find(quoted ? '"' : '>', 1) : kNone;
    if (end == kNone) {
      scan_.has_computed_include = true;
      return;
    }
    std::vector<fs::path> folders = folders_;
    if (quoted) folders.insert(folders.begin(), own_folder);
    for (const fs::path& folder : folders) {
      const fs::path header = folder / rest.substr(1, end - 1);
      std::error_code ignored;
      if (!fs::is_regular_file(header, ignored)) continue;
      hasher_.add(rest.substr(0, end));
      if (read_front(header, where_, kGeneratedMark.size()) != kGeneratedMark)
        own_hasher_.add(rest.substr(0, end));
      enqueue(header);
      return;
    }
  }

  void note_kernel(const Tokens& tokens, std::size_t from) {
    for (std::size_t i = from; i + 1 < tokens.size() && tokens[i] != ";" && tokens[i] != "{"; ++i) {
      if (tokens[i + 1] != "(" || !is_identifier(tokens[i]) || tokens[i].starts_with("__"))
        continue;
      scan_.kernels.emplace(tokens[i]);
      return;
    }
  }

  void note_template_parameters(const Tokens& tokens, std::size_t opening) {
    int depth = 0;
    bool in_default = false;
    for (std::size_t i = opening; i < tokens.size() && tokens[i] != ";" && tokens[i] != "{"; ++i) {
      const bool ends_name = tokens[i] == "," || tokens[i] == ">" || tokens[i] == "=";
      if (depth == 1 && ends_name) {
        if (!in_default) scan_.template_parameters.emplace(tokens[i - 1]);
        in_default = tokens[i] == "=";
      }
      if (tokens[i] == "<") ++depth;
      if (tokens[i] == ">" && --depth == 0) return;
    }
  }

  const std::vector<fs::path>& folders_;
  const Location& where_;
  SourceScan scan_;
  Hasher hasher_;
  Hasher own_hasher_;
  std::vector<fs::path> pending_;
  std::set<fs::path> seen_;
};

}  // namespace

SourceScan scan_source(const fs::path& source, const std::vector<fs::path>& include_folders,
                       const Location& where, const std::vector<fs::path>& pre_includes) {
  return Scanner(include_folders, where).scan(source, pre_includes);
}

std::string find_in_sources(const SourceScan& scan, const std::vector<std::string_view>& wanted) {
  for (const SourceScan::File& file : scan.files) {
    const std::string code = read_input(file.path, {});
    const std::vector<std::string_view> tokens = tokens_of(code);
    auto found = std::search(tokens.begin(), tokens.end(), wanted.begin(), wanted.end());
    // A default between #ifndef and #endif is never what the caller is after, if there is another
    // place.
    if (found - tokens.begin() >= 2 && found != tokens.end() && found[-2] == "ifndef")
      found = std::find_end(tokens.begin(), tokens.end(), wanted.begin(), wanted.end());
    if (found != tokens.end())
      return fmt::format("{}:{}", file.path.string(),
                         1 + std::count(code.data(), found->data(), '\n'));
  }
  return "";
}

void check_unchanged(const SourceScan& scan) {
  for (const SourceScan::File& file : scan.files) {
    if (stamp_of(file.path) == file.stamp ||
        Hasher().add(read_input(file.path, {})).finish() == file.hash)
      continue;
    throw InputError(Location::of_file(file.path),
                     "this file changed while its variants were being compiled",
                     "Run again, and do not edit the sources until the run ends.");
  }
}

std::string stamp_of(const fs::path& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return "";
  return fmt::format("{} {} {}.{} {}.{}", facts.st_size, facts.st_ino, facts.st_mtim.tv_sec,
                     facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace launchtune
