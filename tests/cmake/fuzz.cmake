target_sources(unit_tests PRIVATE fuzz/parsers.cpp)

# The parsers again, by clang with libFuzzer and sanitizers. The rest comes from the library.
set(src "${PROJECT_SOURCE_DIR}/src")
set(generated "${PROJECT_BINARY_DIR}/src/generated")
file(GLOB fuzzed CONFIGURE_DEPENDS "${src}/ptx/*.cpp" "${src}/config/gpgpusim/*.cpp")
foreach(name IN ITEMS config/file config/option config/reader lower/calls lower/layout lower/operands
                      lower/translate report/findings report/measures report/recording sweep/records)
  list(APPEND fuzzed "${src}/${name}.cpp")
endforeach()
list(APPEND fuzzed "${generated}/ptx/grammar.cpp" "${generated}/ptx/scanner.cpp"
                   "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/parsers.cpp")

set(folder "${PROJECT_BINARY_DIR}/fuzz")
file(MAKE_DIRECTORY "${folder}")
set(clang clang++-22 -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr
          -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
foreach(source IN LISTS fuzzed)
  string(REGEX REPLACE ".*/([a-z]+)/([a-z_]+)\\.cpp" "${folder}/\\1_\\2.o" object "${source}")
  add_custom_command(OUTPUT "${object}" DEPFILE "${object}.d" VERBATIM
    COMMAND ${clang} -I "${src}" -I "${generated}" -I "${CMAKE_CURRENT_SOURCE_DIR}" -MD -MF "${object}.d"
            -c "${source}" -o "${object}")
  list(APPEND fuzzed_objects "${object}")
endforeach()
add_custom_command(OUTPUT "${folder}/fuzzer" DEPENDS ${fuzzed_objects} VERBATIM
  COMMAND ${clang} ${fuzzed_objects} $<TARGET_FILE:warpsim_core> -Wl,-rpath,$<TARGET_FILE_DIR:warpsim_core>
          $<TARGET_FILE:fmt::fmt> $<TARGET_FILE:Boost::program_options> ${BINARY_FORMATS_LDFLAGS} -o "${folder}/fuzzer")
add_custom_target(fuzzer DEPENDS "${folder}/fuzzer")
add_dependencies(fuzzer warpsim_core)
