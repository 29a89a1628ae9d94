launchtune_library(results FOLDERS . json analysis)
target_link_libraries(launchtune_results PUBLIC launchtune_base PRIVATE simdjson::simdjson)

# The page is one file, so its style and its scripts go into the program as text. Later scripts use
# earlier ones.
set(page_scripts
  basics.js chart.js rows.js heat_map.js sweep_charts.js timeline_chart.js scaling_charts.js
  table.js main.js)
list(TRANSFORM page_scripts PREPEND report/page/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  report/page/style.css ${page_scripts})
file(READ report/page/style.css page_style)
foreach(name IN LISTS page_scripts)
  file(READ ${name} text)
  string(APPEND page_script "${text}")
endforeach()
configure_file(report/page.cpp.in page.cpp @ONLY)

launchtune_library(report FOLDERS report SOURCES ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(launchtune_report PUBLIC launchtune_results)
