cmake_minimum_required(VERSION 4.4)
project(cardis VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A Redis-compatible server for counting distinct things")

option(CARDIS_TESTS "Build the tests" ON)
option(CARDIS_WERROR "Treat compiler warnings as errors" OFF)
set(CARDIS_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

try_compile(compiler_is_recent SOURCE_FROM_CONTENT recent.cpp [[
  #include <version>
  #if _GLIBCXX_RELEASE < 16 || (defined(__clang__) && __clang_major__ < 22)
  #error too old
  #endif
  int main() {}
]] NO_CACHE)
if(NOT compiler_is_recent)
  message(FATAL_ERROR "Cardis needs GCC 16, or Clang 22 with --gcc-install-dir naming GCC 16. "
          "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}. See docs/install.md.")
endif()

# Estimates must round exactly as Redis's do, so multiply-adds are never fused.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
if(CARDIS_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # By default GCC stops inlining even the smallest accessors part of the way through a large file.
  add_compile_options(--param=inline-unit-growth=200)
endif()
if(CARDIS_SANITIZE)
  add_compile_options(-fsanitize=${CARDIS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CARDIS_SANITIZE})
endif()

include(GNUInstallDirs)
include(scripts/packaging/cxx_runtime.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(murmurhash REQUIRED IMPORTED_TARGET libmurmurhash)

# Adds every folder below the current one that has a CMakeLists.txt.
function(cardis_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(src)
add_subdirectory(scripts/packaging)
if(CARDIS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
