#include <fmt/core.h>

#include <CLI/App.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace launchtune {
namespace {

struct OptionWords {
  std::vector<std::string> names;  ///< With their dashes. None for a positional argument.
  std::string choices;             ///< Separated by spaces.
  std::string description;
  bool takes_value = false;
};

std::vector<OptionWords> options_of(const CLI::App& command) {
  std::vector<OptionWords> all;
  for (const CLI::Option* option : command.get_options()) {
    OptionWords words{.description = option->get_description(),
                      .takes_value = option->get_items_expected_max() > 0};
    for (const std::string& name : option->get_lnames()) words.names.push_back("--" + name);
    for (const std::string& name : option->get_snames()) words.names.push_back("-" + name);
    // CLI11 gives a set of choices only in the type's name, as TEXT:{a,b}.
    const std::string type = option->get_type_name();
    if (const std::size_t open = type.find('{'); open != std::string::npos)
      words.choices = replace_all(type.substr(open + 1, type.find('}') - open - 1), ",", " ");
    all.push_back(std::move(words));
  }
  return all;
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) { return app.get_subcommands({}); }

/// Sets `choices` from `command`, `previous` and `current`, in the syntax that bash and zsh share.
/// With none, a shell completes file names.
std::string choose_words(const CLI::App& app) {
  std::vector<std::string> commands;
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    commands.push_back(command->get_name());
    std::vector<std::string> names;
    std::string positional;
    cases += fmt::format("    {})\n      case $previous in\n", command->get_name());
    for (const OptionWords& option : options_of(*command)) {
      names.insert(names.end(), option.names.begin(), option.names.end());
      if (option.names.empty()) positional = option.choices;
      if (!option.names.empty() && option.takes_value)
        cases +=
            fmt::format("        {}) choices='{}' ;;\n", join(option.names, "|"), option.choices);
    }
    cases += fmt::format(
        "        *) if [[ $current == -* ]]; then choices='{}'; else choices='{}'; fi ;;\n      "
        "esac ;;\n",
        join(names, " "), positional);
  }
  return fmt::format(
      "  local choices=''\n  case $command in\n    '') choices='{} --help --version' ;;\n{}  "
      "esac\n",
      join(commands, " "), cases);
}

std::string fish_text(const std::string& text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_script(const CLI::App& app) {
  std::string text;
  for (const CLI::App* command : commands_of(app)) {
    text += fmt::format("complete -c launchtune -f -n __fish_use_subcommand -a {} -d {}\n",
                        command->get_name(), fish_text(command->get_description()));
    for (const OptionWords& option : options_of(*command)) {
      if (option.names.empty() && option.choices.empty()) continue;
      text += fmt::format("complete -c launchtune -n '__fish_seen_subcommand_from {}'",
                          command->get_name());
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (option.takes_value && !option.names.empty()) text += " -r";
      if (!option.choices.empty()) text += " -f -a " + fish_text(option.choices);
      text += fmt::format(" -d {}\n", fish_text(option.description));
    }
  }
  return text;
}

/// It is made from the program's own commands and options.
std::string completion_script(const CLI::App& app, const std::string& shell) {
  if (shell == "fish") return fish_script(app);
  if (shell == "zsh") {
    return fmt::format(R"(#compdef launchtune
_launchtune() {{
  local command='' previous=${{words[CURRENT-1]}} current=${{words[CURRENT]}}
  if (( CURRENT > 2 )); then command=${{words[2]}}; fi
{}  if [[ -n $choices ]]; then compadd -- ${{=choices}}; else _files; fi
}}
if [[ ${{funcstack[1]}} == _launchtune ]]; then _launchtune; else compdef _launchtune launchtune; fi
)",
                       choose_words(app));
  }
  return fmt::format(R"(_launchtune() {{
  local command='' previous=${{COMP_WORDS[COMP_CWORD-1]}} current=${{COMP_WORDS[COMP_CWORD]}}
  if (( COMP_CWORD > 1 )); then command=${{COMP_WORDS[1]}}; fi
{}  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}}
complete -o default -F _launchtune launchtune
)",
                     choose_words(app));
}

struct CompletionFlags {
  const CLI::App* app = nullptr;
  std::string shell;
};

int completion_command(const CompletionFlags& flags) {
  print_result(completion_script(*flags.app, flags.shell));
  return kFine;
}

}  // namespace

void add_completion_command(CommandLine& line) {
  auto [command, flags] =
      line.add("completion", "Print a shell's completion script", completion_command);
  flags.app = &line.app;
  command.add_option("SHELL", flags.shell, "The shell")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command.footer("Example: source <(launchtune completion bash)");
}

}  // namespace launchtune
