launchtune_embed(embedded ${PROJECT_SOURCE_DIR}/schema/launchtune.schema.json kConfigSchema)
launchtune_program(launchtune
  archive.cpp bench.cpp benchmark_driver.cpp benchmark_reporter.cpp capture.cpp compare.cpp completion.cpp console.cpp
  doctor.cpp export.cpp folder_lock.cpp gpus.cpp history.cpp init.cpp main.cpp merge.cpp nightly_options.cpp
  occupancy.cpp occupancy_input.cpp options.cpp plan.cpp project_source.cpp report.cpp run.cpp run_folder.cpp
  sbatch.cpp setup.cpp source_options.cpp submit.cpp ${embedded})
add_executable(launchtune::launchtune ALIAS launchtune)
target_link_libraries(launchtune PRIVATE
  launchtune_intake launchtune_protocol launchtune_ship
  benchmark::benchmark CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(launchtune launchtune-nvrtc launchtune-worker)
if(TARGET launchtune-capture)
  add_dependencies(launchtune launchtune-capture)
endif()
