set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/ptx")
bison_target(grammar ptx/grammar.y "${generated}/ptx/grammar.cpp" DEFINES_FILE "${generated}/ptx/grammar.h")
flex_target(scanner ptx/scanner.l "${generated}/ptx/scanner.cpp" DEFINES_FILE "${generated}/ptx/scanner.h")
add_flex_bison_dependency(scanner grammar)

# What a plug-in is built with: the headers in include/, and the CMake package in lib/cmake/.
file(GLOB_RECURSE plugin_headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.h)
list(FILTER plugin_headers INCLUDE REGEX "^(base|config|device|exec|links|power|ptx|warpsim)/|^timing/([^/]*|engine/port.h)$")
add_custom_command(OUTPUT "${generated}/base/plugin_stamp.h" DEPENDS ${plugin_headers} ../cmake/StageHeaders.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}" "-DTARGET=${WARPSIM_ROOT}/include"
          "-DHEADERS=${plugin_headers}" "-DSTAMP=${generated}/base/plugin_stamp.h" -DVERSION=${PROJECT_VERSION}
          -P "${PROJECT_SOURCE_DIR}/cmake/StageHeaders.cmake")
configure_file(../cmake/PluginPackage.cmake "${WARPSIM_ROOT}/lib/cmake/warpsim/warpsimConfig.cmake" COPYONLY)

add_library(core_settings INTERFACE)
target_include_directories(core_settings INTERFACE .)
target_compile_definitions(core_settings INTERFACE WARPSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(core_settings INTERFACE fmt::fmt Threads::Threads)
set(core_dependencies Boost::program_options nlohmann_json::nlohmann_json PkgConfig::BINARY_FORMATS ${CMAKE_DL_LIBS})

# All parts use its precompiled header. With one made at -O1, GCC 12 crashes on the others.
add_library(core_generated OBJECT ${BISON_grammar_OUTPUTS} ${FLEX_scanner_OUTPUTS} "${generated}/base/plugin_stamp.h")
target_include_directories(core_generated SYSTEM PRIVATE "${generated}")
target_link_libraries(core_generated PRIVATE core_settings ${core_dependencies})
target_precompile_headers(core_generated PRIVATE base/precompiled.h)

file(GLOB_RECURSE other_folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(TRANSFORM other_folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES other_folders)
list(REMOVE_ITEM other_folders cli)

# core_parts(FOLDERS folder... [OPTIONS flag...] [BY_FILE])
#
# Makes an archive of each folder. Options, counters, forms, passes and policies enrol themselves, so a
# new file needs no line here.
function(core_parts)
  cmake_parse_arguments(PARSE_ARGV 0 arg BY_FILE "" "FOLDERS;OPTIONS")
  foreach(folder IN LISTS arg_FOLDERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(core_${folder} STATIC EXCLUDE_FROM_ALL ${sources})
    target_include_directories(core_${folder} SYSTEM PRIVATE "${generated}")
    target_compile_options(core_${folder} PRIVATE ${arg_OPTIONS})
    target_link_libraries(core_${folder} PRIVATE core_settings ${core_dependencies})
    target_precompile_headers(core_${folder} REUSE_FROM core_generated)
    if(NOT arg_BY_FILE)
      compile_by_folder(core_${folder})
    endif()
    if(folder MATCHES "^(${WARPSIM_PLAIN_FOLDERS})$")
      list(APPEND archives "${WARPSIM_PLAIN_BUILD}/src/libcore_${folder}.a")
    else()
      list(APPEND archives core_${folder})
    endif()
  endforeach()
  list(REMOVE_ITEM other_folders ${arg_FOLDERS})
  set(archives ${archives} PARENT_SCOPE)
  set(other_folders ${other_folders} PARENT_SCOPE)
endfunction()

# What never runs for each instruction is optimised less, which shortens the build.
core_parts(FOLDERS base config device links power report OPTIONS ${cold_optimisation})
core_parts(FOLDERS captures correlate debugger sweep OPTIONS ${idle_optimisation})
# Many virtual machines mispredict a jump whose target varies, but not a tree of comparisons.
set(hot ${hot_optimisation} -fno-jump-tables)
core_parts(FOLDERS isa BY_FILE OPTIONS ${hot})
core_parts(FOLDERS exec BY_FILE OPTIONS ${hot} -fno-tree-slp-vectorize)
core_parts(FOLDERS timing BY_FILE OPTIONS ${hot} -fstrict-aliasing -fno-tree-slp-vectorize)
core_parts(FOLDERS ${other_folders})
# These share names by design: each pass has its `run` and `kPass`, and each observer its `kPlugin`.
file(GLOB alike lower/passes/*.cpp observe/*.cpp observe/sanitizer/memory.cpp)
set_source_files_properties(${alike} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# One core library holds the state, so all APIs in a process see the same devices.
add_library(warpsim_core SHARED $<TARGET_OBJECTS:core_generated>)
set_target_properties(warpsim_core PROPERTIES OUTPUT_NAME warpsim)
target_link_libraries(warpsim_core
  PUBLIC core_settings
  PRIVATE -Wl,--whole-archive ${archives} -Wl,--no-whole-archive ${core_dependencies})
target_link_options(warpsim_core PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic-functions,-z,defs,-z,nodelete")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(warpsim ${cli_sources})
set_target_properties(warpsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WARPSIM_ROOT}/bin")
target_link_libraries(warpsim PRIVATE warpsim_core Boost::program_options PkgConfig::LINE_EDITING)
target_precompile_headers(warpsim PRIVATE base/precompiled.h cli/command.h)
target_compile_options(warpsim PRIVATE -O0)

include(report/assets.cmake OPTIONAL)
