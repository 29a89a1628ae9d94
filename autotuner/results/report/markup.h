#pragma once

// The pieces of Markdown and HTML that several reports share. Each takes plain text.

#include <string>
#include <string_view>
#include <vector>

#include "results/report/table.h"

namespace launchtune {

/// Keeps users' text from becoming markup, HTML or a table border.
std::string escape_markdown(std::string_view text);
void append_markdown(std::string& text, const Table& table);

/// For an element's content.
std::string escape_html(std::string_view text);
/// `style` is a class.
std::string element(std::string_view tag, std::string_view text, std::string_view style = "");
/// A paragraph for each, with the first set off.
std::string answer_of(const std::vector<std::string>& sentences);
std::string list_of(const std::vector<std::string>& lines);
/// With `links`, a row's first cell leads to that text followed by the row's index.
std::string table_of(const Table& table, std::string_view links = "");
/// A page up to the end of its header. It may load nothing.
std::string page_top(const std::string& title, const std::string& heading,
                     const std::string& aside);

}  // namespace launchtune
