# One library holds every API's functions and the state that they share.
file(GLOB sources CONFIGURE_DEPENDS common/*.cpp runtime/*.cpp)
add_library(warpsim-cuda SHARED ${sources})
target_include_directories(warpsim-cuda PRIVATE .)
target_include_directories(warpsim-cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_precompile_headers(warpsim-cuda PRIVATE ../src/base/precompiled.h common/call.h)
target_link_libraries(warpsim-cuda PRIVATE warpsim_core ${CMAKE_DL_LIBS})
# These only translate, so more optimising would slow the build and gain nothing.
target_compile_options(warpsim-cuda PRIVATE ${cold_optimisation})
# A caller may pass any number as an enum, and must get an error for it.
target_compile_options(warpsim-cuda PRIVATE -fno-strict-enums -fno-sanitize=enum)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: warpsim_*; local: *; };")
target_link_options(warpsim-cuda PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,-z,defs,-z,nodelete")

# The functions of one of the toolkit's libraries whose names match a pattern.
function(exported_functions result library pattern)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${library}"
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T ${pattern}[A-Za-z0-9_]*" functions "${symbols}")
  list(TRANSFORM functions REPLACE " T " "")
  set(${result} ${functions} PARENT_SCOPE)
endfunction()

# api_library(NAME SOVERSION [VERSIONED] FUNCTIONS name... name=function...)
#
# Builds libNAME.so.SOVERSION, in which each name leads to a function of warpsim-cuda. A later entry
# for a name replaces an earlier one. A function that no source defines says so when it is called.
function(api_library name soversion)
  cmake_parse_arguments(PARSE_ARGV 2 arg "VERSIONED" "" "FUNCTIONS")
  foreach(entry IN LISTS arg_FUNCTIONS)
    string(REGEX REPLACE "=.*" "" exported "${entry}")
    string(REGEX REPLACE ".*=" "" function_of_${exported} "${entry}")
    list(APPEND names ${exported})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(text "#include \"common/entry.h\"\n")
  foreach(exported IN LISTS names)
    string(APPEND text "EXPORT(${exported}, ${function_of_${exported}})\n")
    set_property(GLOBAL APPEND PROPERTY api_functions ${function_of_${exported}})
  endforeach()
  set(target ${name}-${soversion})
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "${text}")
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${soversion})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_link_libraries(${target} PRIVATE warpsim-cuda)
  target_link_options(${target} PRIVATE LINKER:-z,defs $<$<BOOL:${arg_VERSIONED}>:LINKER:--default-symver>)
  # The first library of a name is the one that the linker finds.
  if(NOT TARGET ${name})
    add_custom_target(${name} ALL DEPENDS ${target} COMMAND "${CMAKE_COMMAND}" -E create_symlink
      "$<TARGET_FILE_NAME:${target}>" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so")
  endif()
endfunction()

add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(nvml)

get_property(functions GLOBAL PROPERTY api_functions)
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "(.+)" "ENTRY(\\1)\n")
string(JOIN "" entries ${functions})
file(CONFIGURE OUTPUT entries.cpp CONTENT "#include \"common/entry.h\"\n${entries}")
target_sources(warpsim-cuda PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/entries.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/entries.cpp" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

set(libraries warpsim-cuda cudart-13 cudart-12 cudart-11.0 cuda-1 nvidia-ml-1)
add_custom_command(OUTPUT api.md "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim-unsupported.txt"
  DEPENDS ${libraries} api_page.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARIES=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" -DPAGE=api.md
          -P "${CMAKE_CURRENT_SOURCE_DIR}/api_page.cmake")
add_custom_target(api_list ALL DEPENDS api.md)
add_custom_target(api_page DEPENDS api_list VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy api.md "${PROJECT_SOURCE_DIR}/docs/api.md")

add_subdirectory(redirect)
