#pragma once

#include <string>

namespace CLI {
class App;
}

namespace launchtune {

/// A completion script for bash, zsh or fish, made from the program's own commands and options.
std::string completion_script(const CLI::App& app, const std::string& shell);

}  // namespace launchtune
