# It is loaded into every process, so it needs nothing but the C library.
add_library(warpsim-redirect MODULE compilers.cpp redirect.cpp static_runtime.cpp symbol_table.cpp)
target_include_directories(warpsim-redirect PRIVATE ..)
target_compile_options(warpsim-redirect PRIVATE -fno-exceptions -fno-sanitize=all -fvisibility=hidden)
target_link_options(warpsim-redirect PRIVATE -fno-sanitize=all LINKER:--as-needed,-z,now)
target_link_libraries(warpsim-redirect PRIVATE ${CMAKE_DL_LIBS})
