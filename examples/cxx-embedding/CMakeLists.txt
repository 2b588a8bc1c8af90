cmake_minimum_required(VERSION 3.16)
project(myoform_embedded CXX)

set(CARGO_TARGET_DIR "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(bridge "${CARGO_TARGET_DIR}/release/${CMAKE_STATIC_LIBRARY_PREFIX}rig_bridge${CMAKE_STATIC_LIBRARY_SUFFIX}")

add_custom_target(rig_bridge
  COMMAND "${CMAKE_COMMAND}" -E env "CARGO_TARGET_DIR=${CARGO_TARGET_DIR}" cargo build --release --locked
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${bridge}")

find_package(Threads REQUIRED)
add_executable(embedded main.cpp)
add_dependencies(embedded rig_bridge)
target_compile_features(embedded PRIVATE cxx_std_17)
target_include_directories(embedded PRIVATE "${CARGO_TARGET_DIR}/cxxbridge")
target_link_libraries(embedded PRIVATE "${bridge}" Threads::Threads ${CMAKE_DL_LIBS})
