launchtune_embed(embedded
  export/apply.cmake.in kApplyTemplate export/prelude.h.in kPreludeTemplate)
launchtune_library(project FOLDERS init export capture/host SOURCES ${embedded})
target_link_libraries(launchtune_project PUBLIC launchtune_report launchtune_tune)

add_subdirectory(capture/injected)
