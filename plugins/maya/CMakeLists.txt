# The Maya module. docs/maya.md says how to build and install it.
cmake_minimum_required(VERSION 3.20)
# Those of Maya's own libraries. A module file cannot choose a build by its processor.
set(CMAKE_OSX_ARCHITECTURES "arm64;x86_64" CACHE STRING "The processors, for all of which the SDK must be built")
set(CMAKE_OSX_DEPLOYMENT_TARGET 11.0 CACHE STRING "The oldest macOS")
project(myoform_maya LANGUAGES CXX)

set(DEVKIT_LOCATION "$ENV{DEVKIT_LOCATION}" CACHE PATH "Autodesk's devkitBase folder")
if(NOT EXISTS "${DEVKIT_LOCATION}/include/maya/MTypes.h")
  message(FATAL_ERROR "DEVKIT_LOCATION must name the devkitBase folder of Maya's devkit, not \"${DEVKIT_LOCATION}\"")
endif()
file(STRINGS "${DEVKIT_LOCATION}/include/maya/MTypes.h" api_version REGEX "^#[ \t]*define[ \t]+MAYA_API_VERSION")
string(REGEX MATCH "20[0-9][0-9]" maya_year "${api_version}")
if(NOT maya_year MATCHES "^202[4-7]$")
  message(FATAL_ERROR "The module is for Maya 2024 to 2027, but this devkit has \"${api_version}\"")
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(myoform REQUIRED)

if(maya_year LESS 2027)
  set(CMAKE_CXX_STANDARD 17)
else()
  set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# It cannot see Maya's headers.
add_library(stages STATIC
  src/stages/ik.cpp src/stages/interpolator.cpp src/stages/mush.cpp src/stages/simplex.cpp src/stages/skin.cpp)
if(TARGET myoform::static)
  target_link_libraries(stages PUBLIC myoform::static)
else()
  # A release's SDK for Windows has only the DLL. myoform.mod puts the Python package's copy on the PATH.
  target_link_libraries(stages PUBLIC myoform::myoform)
endif()

add_library(myoform MODULE
  src/nodes/attributes.cpp src/nodes/ik_node.cpp src/nodes/interpolator_node.cpp src/nodes/mush_node.cpp
  src/nodes/plugin.cpp src/nodes/pool.cpp src/nodes/simplex_node.cpp src/nodes/skin_node.cpp
  src/nodes/weight_commands.cpp)
target_include_directories(myoform SYSTEM PRIVATE "${DEVKIT_LOCATION}/include")
target_compile_definitions(myoform PRIVATE REQUIRE_IOSTREAM _BOOL)
target_link_libraries(myoform PRIVATE stages)
foreach(name Foundation OpenMaya OpenMayaAnim)
  find_library(maya_${name} ${name} PATHS "${DEVKIT_LOCATION}/lib" NO_DEFAULT_PATH REQUIRED)
  target_link_libraries(myoform PRIVATE "${maya_${name}}")
endforeach()

# The library's own symbols stay hidden, so that they cannot meet those of the Python package's copy.
if(WIN32)
  set(platform win64)
  set(suffix .mll)
  set(python_library myoform.dll)
  target_compile_definitions(myoform PRIVATE NT_PLUGIN NOMINMAX)
  target_link_options(myoform PRIVATE /export:initializePlugin /export:uninitializePlugin)
elseif(APPLE)
  set(platform mac)
  set(suffix .bundle)
  set(python_library libmyoform.dylib)
  target_compile_definitions(myoform PRIVATE OSMac_)
  target_link_options(myoform PRIVATE "LINKER:-unexported_symbol,_myo_*")
else()
  set(platform linux)
  set(suffix .so)
  set(python_library libmyoform.so)
  target_compile_definitions(myoform PRIVATE LINUX)
  target_link_options(myoform PRIVATE "LINKER:--exclude-libs,ALL")
endif()
set_target_properties(myoform PROPERTIES PREFIX "" SUFFIX ${suffix})

# Builds for other years and systems may be installed in the same prefix.
set(build "myoform/${platform}/${maya_year}")
get_target_property(shared_library myoform::myoform IMPORTED_LOCATION)
install(FILES myoform.mod DESTINATION .)
install(FILES acceptance.py ../../LICENSE-APACHE ../../LICENSE-MIT DESTINATION myoform)
install(DIRECTORY scripts DESTINATION myoform PATTERN __pycache__ EXCLUDE)
install(TARGETS myoform LIBRARY DESTINATION "${build}/plug-ins")
install(DIRECTORY ../python/myoform DESTINATION "${build}/python"
  FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(FILES "${shared_library}" DESTINATION "${build}/python/myoform" RENAME ${python_library})
