# The page is one file, so its style and its scripts go into the program as text. Later scripts use earlier ones.
set(page_scripts basics.js chart.js rows.js heat_map.js sweep_charts.js scaling_charts.js table.js main.js)
list(TRANSFORM page_scripts PREPEND page/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/style.css ${page_scripts})
file(READ page/style.css page_style)
foreach(name IN LISTS page_scripts)
  file(READ ${name} text)
  string(APPEND page_script "${text}")
endforeach()
configure_file(page.cpp.in page.cpp @ONLY)

launchtune_library(report
  audit_words.cpp changes.cpp comparison_json.cpp comparison_junit.cpp comparison_text.cpp comparison_words.cpp csv.cpp
  explanation.cpp history_html.cpp history_json.cpp history_text.cpp html.cpp html_data.cpp markdown.cpp markup.cpp
  plot.cpp sizes.cpp t4.cpp table.cpp text.cpp words.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(launchtune_report PUBLIC launchtune_analysis PRIVATE nlohmann_json::nlohmann_json)
