launchtune_embed(embedded
  export/apply.cmake.in kApplyTemplate export/prelude.h.in kPreludeTemplate)
launchtune_library(project FOLDERS init export SOURCES ${embedded})
target_link_libraries(launchtune_project PUBLIC launchtune_report launchtune_plan)

launchtune_library(capture FOLDERS capture/host program)
target_link_libraries(launchtune_capture PUBLIC launchtune_project launchtune_tune)

add_subdirectory(capture/injected)
