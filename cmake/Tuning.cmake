# launchtune_add_tuning(<name> CONFIG <yaml>...
#                       [REGISTRATIONS <source>... [LINK <library>...]]
#                       [CHECK <target>...] [DEPENDS <target>...]
#                       [RUN_DIR <folder>] [EXPORT_DIR <folder>] [EXPORT_NAME <identifier>]
#                       [RUN_OPTIONS <option>...] [EXPORT_OPTIONS <option>...])
#
# Adds these targets, none of which is built by default:
#
#   <name>          sweeps on the GPU, with this build's own flags, into RUN_DIR
#                   (<name>-run in this build folder)
#   <name>-plan     compiles and lists the candidates
#   <name>-export   writes the winners to EXPORT_DIR
#                   (EXPORT_NAME, or `tuned`, in this source folder)
#   <name>-check    builds the CHECK targets, and fails unless they hold the winners
#
# REGISTRATIONS become the library <name>-registrations. Relative paths start in this source folder.
function(launchtune_add_tuning name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUN_DIR;EXPORT_DIR;EXPORT_NAME"
    "CONFIG;REGISTRATIONS;LINK;CHECK;DEPENDS;RUN_OPTIONS;EXPORT_OPTIONS")
  if(NOT arg_CONFIG OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "Write launchtune_add_tuning(${name} CONFIG <yaml>...). "
      "Not understood: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    message(FATAL_ERROR "launchtune takes the kernels' flags from compile_commands.json. "
      "Put set(CMAKE_EXPORT_COMPILE_COMMANDS ON) before the project's targets.")
  endif()
  if(NOT arg_RUN_DIR)
    set(arg_RUN_DIR ${CMAKE_CURRENT_BINARY_DIR}/${name}-run)
  endif()
  if(NOT arg_EXPORT_NAME)
    set(arg_EXPORT_NAME tuned)
  endif()
  if(NOT arg_EXPORT_DIR)
    set(arg_EXPORT_DIR ${arg_EXPORT_NAME})
  endif()

  set(program $<TARGET_FILE:launchtune::launchtune>)
  set(here WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} USES_TERMINAL VERBATIM)
  set(sweep ${arg_CONFIG} --database ${CMAKE_BINARY_DIR}/compile_commands.json)
  set(export export ${arg_RUN_DIR} ${arg_EXPORT_OPTIONS})
  add_custom_target(${name}-plan ${program} plan ${sweep} DEPENDS ${arg_DEPENDS} ${here})

  if(arg_REGISTRATIONS)
    add_library(${name}-registrations MODULE EXCLUDE_FROM_ALL ${arg_REGISTRATIONS})
    target_link_libraries(${name}-registrations PRIVATE launchtune::headers ${arg_LINK})
    # A missing function is then an error now, and not once the GPU is reserved.
    target_link_options(${name}-registrations PRIVATE LINKER:--no-undefined)
    list(APPEND sweep --library $<TARGET_FILE:${name}-registrations>)
  endif()
  add_custom_target(${name} ${program} run ${sweep} --out ${arg_RUN_DIR} --force ${arg_RUN_OPTIONS}
    DEPENDS ${arg_DEPENDS} ${here})
  add_custom_target(${name}-export ${program} ${export} --out ${arg_EXPORT_DIR} --name
    ${arg_EXPORT_NAME} ${here})

  if(arg_CHECK)
    list(TRANSFORM arg_CHECK REPLACE "(.+)" "--check=$<TARGET_FILE:\\1>")
    add_custom_target(${name}-check ${program} ${export} ${arg_CHECK} ${here})
  endif()
endfunction()
