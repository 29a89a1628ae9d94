#pragma once

// compile_commands.json, as CMake, Meson and Bear write it.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// How a build compiles one file.
struct BuildCommand {
  fs::path source;
  fs::path folder;  ///< Relative paths in `words` start here.
  std::vector<std::string> words;
};

/// Splits a command as a POSIX shell would, but expands nothing. Throws InputError for a quote that
/// is not closed.
std::vector<std::string> split_command(std::string_view command, const Location& where);

/// Reads each database once.
class CompileDatabases {
 public:
  /// The commands that compile `source`, at least one, with their response files written out.
  /// `database` is the file or its folder. Throws InputError at `where`.
  std::vector<BuildCommand> commands_for(const fs::path& database, const fs::path& source,
                                         const Location& where);

  /// Throws InputError if the database cannot be read.
  bool has_command_for(const fs::path& database, const fs::path& source, const Location& where);

  /// Every command, with its response files as they are.
  std::vector<BuildCommand> all_commands(const fs::path& database, const Location& where);
  /// Every file that the database compiles, with a unity build's files in place of its own.
  std::vector<fs::path> sources_in(const fs::path& database, const Location& where);

 private:
  struct Entry {
    BuildCommand command;
    std::string unsplit;          ///< In place of the words, where the entry gives one line.
    std::vector<fs::path> files;  ///< Those that a unity build joins, and last the command's own.
  };

  /// Reads it if need be, and returns the file.
  fs::path load(const fs::path& database, const Location& where);
  static std::vector<Entry> read(const fs::path& file, const Location& where);

  std::map<fs::path, std::vector<Entry>> entries_;
};

}  // namespace launchtune
