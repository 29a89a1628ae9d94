#include "project/capture/host/config_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/code_target.h"
#include "base/scalar_bits.h"
#include "base/text.h"
#include "plan/compile/names.h"
#include "project/capture/host/launch_text.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// A literal that a config reads back as exactly these bits, if there is one.
std::optional<std::string> literal_of(Scalar scalar, std::uint64_t bits) {
  if (scalar == Scalar::boolean && bits > 1) return std::nullopt;
  if (scalar == Scalar::i64 && bits == std::uint64_t{1} << 63) return std::nullopt;
  if (!is_floating(scalar))
    return is_unsigned(scalar) ? std::to_string(bits) : std::to_string(widen(scalar, bits));
  const double value = to_double(scalar, bits);
  if (bits != 0 && !std::isnormal(value)) return std::nullopt;
  const std::string shortest = fmt::format("{}", static_cast<float>(value));
  const bool exact = floating_bits(scalar, std::strtod(shortest.c_str(), nullptr)) == bits;
  return exact ? shortest : fmt::format("{}", value);
}

/// "type: int, value: 4". What has no literal, such as a NaN, is given as bytes.
std::string numbers_text(std::string_view bytes, Scalar scalar) {
  std::vector<std::string> values;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(scalar)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], size_of(scalar));
    const std::optional<std::string> literal = literal_of(scalar, bits);
    if (!literal) return numbers_text(bytes, Scalar::u8);
    values.push_back(*literal);
  }
  const bool alike = std::ranges::count(values, values.at(0)) == std::ssize(values);
  return fmt::format("type: {}{}, value: {}", name_of(scalar),
                     values.size() > 1 ? fmt::format(", length: {}", values.size()) : "",
                     alike ? values[0] : fmt::format("[{}]", join(values, ", ")));
}

class CaptureWriter {
 public:
  CaptureWriter(const Draft& draft, const fs::path& config, const fs::path& sealed)
      : draft_(draft),
        launch_(draft.snapshot.launch),
        config_(config),
        sealed_(!sealed.empty()),
        folder_(sealed_ ? sealed.filename() : fs::path(relative(draft.snapshot.folder))) {}

  std::string write() {
    text_ = fmt::format("# Launch {} of {}, captured on {}.\n", draft_.snapshot.number,
                        printable(draft_.name), printable(launch_.gpu));
    text_ += "# It runs as it is. Each line whose comment says \"check\" is a guess.\n\n";
    write_defaults();
    line("\nkernels:\n  - name: " + yaml_text(draft_.name));
    if (sealed_) line("    capture: " + yaml_text(folder_), "it holds the program's data");
    write_code();
    text_ += launch_lines(draft_);
    if (!draft_.arguments.empty()) line("    args:");
    for (const Argument& argument : draft_.arguments) write_argument(argument);
    write_regions("symbols", "", true);
    write_regions("memory", "reached through stored pointers or textures", false);
    text_ += texture_lines(draft_.snapshot);
    write_expected();
    return std::move(text_);
  }

 private:
  void line(const std::string& code, const std::string& comment = "") {
    text_ += yaml_line(code, comment);
  }

  [[nodiscard]] std::string relative(const fs::path& path) const {
    return path_from_config(path, config_);
  }
  [[nodiscard]] std::string data_file(const std::string& name) const {
    return yaml_text(without_expressions(folder_ / name));
  }

  void write_defaults() {
    text_ += "sweep:\n" + swept_launch_lines(draft_);
    if (draft_.only.empty() && draft_.source && draft_.source->cap_axis != nullptr)
      text_ += cap_lines(draft_.source->cap_axis, !draft_.source->is_ptx);
    line("measure:");
    line("  cache: cold",
         "`warm` if L2 holds its data; `dirty` if it holds another kernel's writes");
    const double timeout_s = std::ceil(20 * draft_.snapshot.seconds);
    if (timeout_s > MeasureSpec().timeout_s) line(fmt::format("  timeout: {}s", timeout_s));
    if (draft_.source) text_ += compile_section(compile_head(), config_);
  }

  [[nodiscard]] ConfigHead compile_head() const {
    ConfigHead head = draft_.source->is_ptx ? ConfigHead() : draft_.source->head;
    for (const std::string& file :
         draft_.source->is_ptx ? draft_.snapshot.linked_ptx : std::vector<std::string>())
      head.links.push_back(config_.parent_path() / folder_ / file);
    if (draft_.snapshot.arch != CodeTarget{launch_.architecture}.name())
      head.arch = draft_.source->unit.arch;
    head.swept_defines = draft_.rule.macros;
    const auto name_in = [](const std::string& define) {
      return define.substr(0, define.find('='));
    };
    std::erase_if(head.defines, [&](const std::string& define) {
      return std::ranges::count(head.swept_defines, name_in(define), name_in) > 0;
    });
    return head;
  }

  void write_code() {
    if (draft_.source && draft_.source->is_ptx) {
      line("    source: " + yaml_text(folder_ / kCapturedPtx),
           "the program's own, with all its flags in it");
      if (!draft_.source->head.source.empty())
        line("    defined_in: " + yaml_text(relative(draft_.source->head.source)),
             "what `export` patches");
    } else if (draft_.source) {
      line("    source: " + yaml_text(relative(draft_.source->head.source)));
    } else {
      line("    source: " + yaml_text(folder_ / kCapturedCubin),
           "register caps need the .cu file here");
    }
    const std::string& entry = draft_.source ? draft_.source->entry : launch_.symbol;
    if (!draft_.rule.entry.empty()) return line("    entry: " + yaml_text(draft_.rule.entry));
    if (entry != draft_.name) line("    entry: " + yaml_text(without_expressions(entry)));
  }

  void write_buffer(const std::string& indent, const std::string& name, const Region& region) {
    written_.insert(&region);
    const char* access = region.after.empty()    ? "read"
                         : region.before.empty() ? "write"
                                                 : "read_write";
    std::string text = fmt::format("{}- {{name: {}, type: {}, count: {}, access: {}", indent,
                                   yaml_text(name), name_of(region.scalar), region.count(), access);
    if (!region.before.empty()) text += ", fill: " + data_file(region.before);
    if (!region.variable) text += fmt::format(", address: {:#x}", region.range.address);
    if (!region.after.empty() && !region.checked) text += ", check: none";
    if (region.is_checked_output() && region.tolerance)
      text += fmt::format(", tolerance: {{absolute: {:g}, relative: {:g}}}",
                          region.tolerance->absolute, region.tolerance->relative);
    constexpr std::array kDoubts{"check: its type is unknown, so it must match bit for bit",
                                 "check: its type is a guess", ""};
    line(text + "}",
         region.is_checked_output() ? kDoubts.at(static_cast<std::size_t>(region.typing)) : "");
  }

  void write_field(const std::string& indent, const Argument& argument,
                   const ArgumentField& field) {
    const std::string& name = field.name.empty() ? argument.name : field.name;
    const std::string start = fmt::format("{}- {{name: {}, ", indent, yaml_text(name));
    const FieldPlace place(
        &argument - draft_.arguments.data(),
        std::ranges::find(argument.fields, field.offset, &ArgumentField::offset) -
            argument.fields.begin());
    if (const auto follows = draft_.rule.arguments.find(place);
        follows != draft_.rule.arguments.end()) {
      line(fmt::format("{}type: {}, value: {}}}", start, name_of(field.scalar),
                       yaml_text(follows->second)));
      return;
    }
    if (!field.is_pointer) {
      line(start +
           numbers_text(slice(argument.bytes, field.offset, field.end() - field.offset),
                        field.scalar) +
           "}");
      return;
    }
    const std::vector<Region>& regions = draft_.snapshot.regions;
    const auto pointer = read_at<std::uint64_t>(argument.bytes, field.offset);
    const auto target = std::ranges::find_if(
        regions, [&](const Region& each) { return !each.variable && each.range.holds(pointer); });
    if (target != regions.end() && target->name == argument.name_of(field)) {
      write_buffer(indent, name, *target);
    } else {
      line(fmt::format("{}type: pointer, value: {:#x}}}", start, pointer),
           target != regions.end() ? "into " + target->name : "");
    }
  }

  void write_argument(const Argument& argument) {
    if (!argument.is_struct()) return write_field("      ", argument, argument.fields[0]);
    line("      - name: " + yaml_text(argument.name), argument.declared.substr(0, 70));
    line("        fields:");
    const std::string indent(10, ' ');
    std::size_t reached = 0;
    const auto pad_to = [&](std::size_t offset) {
      if (reached < offset)
        write_field(indent, argument,
                    {fmt::format("byte{}", reached), reached, Scalar::u8, offset - reached});
    };
    for (const ArgumentField& field : argument.fields) {
      pad_to(field.offset);
      write_field(indent, argument, field);
      reached = field.end();
    }
    pad_to(argument.bytes.size());
  }

  void write_regions(const char* key, const char* comment, bool variables) {
    bool begun = false;
    for (const Region& region : draft_.snapshot.regions) {
      if (region.variable.has_value() != variables || written_.contains(&region)) continue;
      if (!std::exchange(begun, true)) line(fmt::format("    {}:", key), comment);
      write_buffer("      ", region.name, region);
    }
  }

  void write_expected() {
    bool begun = false;
    for (const Region& region : draft_.snapshot.regions) {
      if (!region.is_checked_output()) continue;
      if (!std::exchange(begun, true)) line("    expected:", "what the program's own launch left");
      line(fmt::format("      {}: {}", yaml_text(region.name), data_file(region.after)));
    }
  }

  const Draft& draft_;
  const SeenLaunch& launch_;
  fs::path config_;
  bool sealed_;
  fs::path folder_;  ///< As the config names it.
  std::set<const Region*> written_;
  std::string text_;
};

}  // namespace

std::string config_text(const Draft& draft, const fs::path& config, const fs::path& sealed) {
  return CaptureWriter(draft, config, sealed).write();
}

}  // namespace launchtune
