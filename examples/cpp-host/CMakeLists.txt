cmake_minimum_required(VERSION 3.16)
project(myoform_host CXX)

find_package(myoform 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(host main.cpp)
target_compile_features(host PRIVATE cxx_std_17)
target_link_libraries(host PRIVATE myoform::myoform Threads::Threads)
