launchtune_embed(embedded ${PROJECT_SOURCE_DIR}/schema/launchtune.schema.json kConfigSchema)
launchtune_program(launchtune
  completion.cpp console.cpp doctor.cpp export.cpp init.cpp main.cpp occupancy.cpp occupancy_input.cpp plan.cpp
  report.cpp run.cpp run_folder.cpp setup.cpp source_options.cpp ${embedded})
add_executable(launchtune::launchtune ALIAS launchtune)
target_link_libraries(launchtune PRIVATE
  launchtune_protocol launchtune_scaffold launchtune_ship launchtune_sweep CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(launchtune launchtune-nvrtc launchtune-worker)
