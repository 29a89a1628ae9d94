#include <variant>

#include "cli/commands.h"
#include "cli/console.h"

namespace launchtune {

extern const std::string_view kConfigSchema;

namespace {

int schema_command(const std::monostate& /*no flags*/) {
  print_result(kConfigSchema);
  return kFine;
}

}  // namespace

void add_schema_command(CommandLine& line) {
  line.add("schema", "Print the config's JSON Schema, for editors", schema_command);
}

}  // namespace launchtune
