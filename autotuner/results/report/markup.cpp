#include "results/report/markup.h"

#include <fmt/core.h>

#include "base/text.h"
#include "results/report/page.h"

namespace launchtune {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline';
               script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
)";

}  // namespace

std::string escape_markdown(std::string_view text) {
  const std::string plain = printable(text);
  std::string escaped;
  for (const char c : plain) {
    if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '&') {
      escaped += "&amp;";
    } else {
      if (std::string_view("\\`*_[]|#~$").find(c) != std::string_view::npos) escaped += '\\';
      escaped += c;
    }
  }
  // At the start of a line, "- " and "1. " begin a list, and "---" is a rule.
  const std::size_t start = std::min(escaped.find_first_not_of(' '), escaped.size());
  const std::size_t mark = std::min(escaped.find_first_not_of("0123456789", start), escaped.size());
  const std::string_view rest = std::string_view(escaped).substr(mark);
  const bool is_markup =
      mark > start ? rest.starts_with(". ") || rest.starts_with(") ")
                   : rest.starts_with("- ") || rest.starts_with("+ ") || rest.starts_with("---");
  if (is_markup) escaped.insert(mark, "\\");
  return escaped;
}

void append_markdown(std::string& text, const Table& table) {
  std::string rule = "|";
  text += '|';
  for (const Column& column : table.columns) {
    text += " " + column.title + " |";
    rule += column.numeric ? "--:|" : "---|";
  }
  text += '\n' + rule + '\n';
  for (const auto& cells : table.rows) {
    text += '|';
    for (const std::string& cell : cells) text += " " + escape_markdown(cell) + " |";
    text += '\n';
  }
  text += '\n';
  if (table.left_out > 0)
    text += fmt::format("Not shown: {}.\n\n", counted(table.left_out, "slower row"));
}

std::string escape_html(std::string_view text) {
  std::string escaped = replace_all(printable(text), "&", "&amp;");
  return replace_all(replace_all(std::move(escaped), "<", "&lt;"), ">", "&gt;");
}

std::string element(std::string_view tag, std::string_view text, std::string_view style) {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     style.empty() ? "" : fmt::format(" class=\"{}\"", style), escape_html(text));
}

std::string answer_of(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences)
    text += element("p", sentence, text.empty() ? "verdict" : "");
  return text;
}

std::string list_of(const std::vector<std::string>& lines) {
  std::string text = "<ul>\n";
  for (const std::string& line : lines) text += element("li", line);
  return text + "</ul>\n";
}

std::string table_of(const Table& table, std::string_view links) {
  std::string text = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (const Column& column : table.columns)
    text += element("th", column.title, column.numeric ? "number" : "");
  text += "</tr></thead>\n<tbody>\n";
  for (const auto& cells : table.rows) {
    text += "<tr>";
    if (!links.empty()) {
      text += fmt::format("<td><a href=\"{}{}\">{}</a></td>\n", links, &cells - table.rows.data(),
                          escape_html(cells[0]));
    }
    for (std::size_t i = links.empty() ? 0 : 1; i < cells.size(); ++i)
      text += element("td", cells[i], table.columns[i].numeric ? "number" : "");
    text += "</tr>\n";
  }
  return text + "</tbody></table></div>\n";
}

std::string page_top(const std::string& title, const std::string& heading,
                     const std::string& aside) {
  return fmt::format("{}{}<style>\n{}</style>\n<body>\n<header>\n{}{}</header>\n", kHead,
                     element("title", title), page_style(), element("h1", heading),
                     element("p", aside, "aside"));
}

}  // namespace launchtune
