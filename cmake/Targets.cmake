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

# Gives a target every .cpp file in its FOLDERS, and its SOURCES. Unless it is PLAIN, it uses the
# precompiled headers of the target that `precompiled_by` names. OPTIMIZE replaces -O2 in a
# release build, where it gains little: -O1 compiles a quarter faster, and -Og a third.
function(launchtune_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given PLAIN OPTIMIZE "FOLDERS;SOURCES")
  if(given_OPTIMIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${given_OPTIMIZE}>)
  endif()
  if(NOT given_PLAIN)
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
