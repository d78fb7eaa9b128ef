# Libraries with NVIDIA's names, whose functions are jumps into one library of ours: their owner.

# The functions of one of the toolkit's libraries whose names match a pattern.
function(exported_functions result library pattern)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${library}"
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T ${pattern}[A-Za-z0-9_]*" functions "${symbols}")
  list(TRANSFORM functions REPLACE " T " "")
  set(${result} ${functions} PARENT_SCOPE)
endfunction()

# api_library(NAME SOVERSION [VERSIONED] [OWNER target] FUNCTIONS name... name=function...)
#
# Builds libNAME.so.SOVERSION, in which each name leads to a function of the owner, by default
# warpsim-cuda. A later entry for a name replaces an earlier one. A function that no source defines
# says so when it is called.
function(api_library name soversion)
  cmake_parse_arguments(PARSE_ARGV 2 arg "VERSIONED" "OWNER" "FUNCTIONS")
  if(NOT arg_OWNER)
    set(arg_OWNER warpsim-cuda)
  endif()
  foreach(entry IN LISTS arg_FUNCTIONS)
    string(REGEX REPLACE "=.*" "" exported "${entry}")
    string(REGEX REPLACE ".*=" "" function_of_${exported} "${entry}")
    list(APPEND names ${exported})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(text "#include \"base/entry.h\"\n")
  foreach(exported IN LISTS names)
    string(APPEND text "EXPORT(${exported}, ${function_of_${exported}})\n")
    set_property(TARGET ${arg_OWNER} APPEND PROPERTY api_functions ${function_of_${exported}})
  endforeach()
  set(target ${name}-${soversion})
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "${text}")
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${soversion})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE ${arg_OWNER})
  target_link_options(${target} PRIVATE LINKER:-z,defs $<$<BOOL:${arg_VERSIONED}>:LINKER:--default-symver>)
  # The first library of a name is the one that the linker finds.
  if(NOT TARGET ${name})
    add_custom_target(${name} ALL DEPENDS ${target} COMMAND "${CMAKE_COMMAND}" -E create_symlink
      "$<TARGET_FILE_NAME:${target}>" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so")
  endif()
endfunction()

# Makes an owner export what its libraries jump to, and nothing else. Call it after them.
function(add_entries owner)
  get_property(functions TARGET ${owner} PROPERTY api_functions)
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE "(.+)" "ENTRY(\\1)\n")
  string(JOIN "" entries ${functions})
  file(CONFIGURE OUTPUT entries.cpp CONTENT "#include \"base/entry.h\"\n${entries}")
  target_sources(${owner} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/entries.cpp")
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/entries.cpp" PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: warpsim_*; local: *; };")
  target_link_options(${owner} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,-z,defs,-z,nodelete")
endfunction()

# Writes OUTPUT with one row for each line of a toolkit's header that matches PATTERN.
function(rows_from header pattern row output)
  file(READ "${header}" text)
  string(REGEX MATCHALL "${pattern}" rows "${text}")
  list(TRANSFORM rows REPLACE "${pattern}" "${row}\n")
  list(REMOVE_DUPLICATES rows)
  string(JOIN "" text ${rows})
  file(CONFIGURE OUTPUT ${output} CONTENT "${text}")
endfunction()
