cmake_minimum_required(VERSION 3.22)
project(warpsim_examples LANGUAGES CXX)

find_package(warpsim REQUIRED)

foreach(name IN ITEMS ccws fair_dram pc_bypass sm_partition stride_prefetcher)
  warpsim_add_plugin(${name} ${name}.cpp)
endforeach()
