launchtune_embed(embedded apply.cmake.in kApplyTemplate prelude.h.in kPreludeTemplate)
launchtune_library(ship
  build_flags.cpp check.cpp choice.cpp cmake.cpp header.cpp json.cpp subject.cpp summary.cpp variants.cpp
  winners.cpp ${embedded})
target_link_libraries(launchtune_ship
  PUBLIC launchtune_compile launchtune_report launchtune_space PRIVATE nlohmann_json::nlohmann_json)
