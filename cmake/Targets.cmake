# The warnings, include paths and sanitizers that every target shares.
function(launchtune_options target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/autotuner)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
      -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports it falsely inside std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(LAUNCHTUNE_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(LAUNCHTUNE_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
  if(LAUNCHTUNE_SANITIZE)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all
      -g1)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
endfunction()

# launchtune_precompile(<name> <level> <header>...) precompiles the headers for the targets that
# follow, which a release build then compiles at that -O level. GCC 13 refuses a header that was
# precompiled at another.
function(launchtune_precompile name level)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  launchtune_options(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${level}>)
  target_precompile_headers(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
  set(precompiled_by ${name} PARENT_SCOPE)
  set(precompiled_at ${level} PARENT_SCOPE)
endfunction()

# Gives a target every .cpp file in its FOLDERS, and its SOURCES. A PLAIN one, such as one with hot
# loops, keeps the build's own -O level and has no precompiled headers.
function(launchtune_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given PLAIN "" "FOLDERS;SOURCES")
  if(NOT given_PLAIN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${precompiled_at}>)
    target_precompile_headers(${target} REUSE_FROM ${precompiled_by})
  endif()
  foreach(folder IN LISTS given_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${found})
  endforeach()
  target_sources(${target} PRIVATE ${given_SOURCES})
  target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${LAUNCHTUNE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  launchtune_options(${target})
endfunction()

function(launchtune_library name)
  add_library(launchtune_${name} STATIC)
  launchtune_sources(launchtune_${name} ${ARGN})
endfunction()

function(launchtune_program name)
  add_executable(${name})
  launchtune_sources(${name} ${ARGN})
endfunction()

# launchtune_embed(<variable> [<file> <constant>]...) makes a source that holds each file as a
# std::string_view.
function(launchtune_embed variable)
  set(code "#include <string_view>\nnamespace launchtune {\n")
  while(ARGN)
    list(POP_FRONT ARGN file constant)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(APPEND code "extern const std::string_view ${constant};\n"
                       "const std::string_view ${constant} = R\"embedded(${text})embedded\";\n")
  endwhile()
  file(CONFIGURE OUTPUT embedded.cpp CONTENT "@code@}\n" @ONLY)
  set(${variable} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp PARENT_SCOPE)
endfunction()
