# The Troupe client, for any toolchain that has Clang or GCC. It needs nothing that is not in this folder.
# Build it by itself, or add_subdirectory() it and link Troupe::client. It is static, unless BUILD_SHARED_LIBS is on.
cmake_minimum_required(VERSION 3.20)
project(TroupeClient VERSION @VERSION@ LANGUAGES C)
if(MSVC)
  message(FATAL_ERROR "Troupe's sources need Clang or GCC. With MSVC, link the DLL from the Windows archive.")
endif()
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(sources.cmake)
add_library(troupe-client ${TROUPE_SOURCES} ${TROUPE_THIRD_PARTY_SOURCES})
add_library(Troupe::client ALIAS troupe-client)
set_target_properties(troupe-client PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(troupe-client PUBLIC include PRIVATE . gen)
target_include_directories(troupe-client SYSTEM PRIVATE third-party/include)
target_compile_definitions(troupe-client PRIVATE _GNU_SOURCE TR_VERSION="${PROJECT_VERSION}" SODIUM_STATIC UTF8PROC_STATIC)

# Without contraction, a movement step gives the same bits on the client and the server. A game's own step needs that too.
target_compile_options(troupe-client PUBLIC $<$<COMPILE_LANG_AND_ID:C,GNU,Clang,AppleClang>:-ffp-contract=off>)
# prefix.h renames the libraries that it holds, so that they cannot clash with a game's own copies.
target_compile_options(troupe-client PRIVATE -fno-fast-math -fno-math-errno -ffp-contract=off
  "SHELL:-include \"${PROJECT_SOURCE_DIR}/prefix.h\"")
set_source_files_properties(${TROUPE_THIRD_PARTY_SOURCES} PROPERTIES COMPILE_OPTIONS -w
  COMPILE_DEFINITIONS "CONFIGURED;NATIVE_LITTLE_ENDIAN;HAVE_STDINT_H;HAVE_UNISTD_H"
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/third-party/include/sodium")

if(WIN32)
  target_sources(troupe-client PRIVATE client/platform/windows/system.c)
  target_link_libraries(troupe-client PRIVATE ws2_32)
  set_target_properties(troupe-client PROPERTIES PREFIX "")
else()
  find_package(Threads REQUIRED)
  target_sources(troupe-client PRIVATE client/platform/posix.c base/file.c)
  target_link_libraries(troupe-client PUBLIC m PRIVATE Threads::Threads)
endif()

install(TARGETS troupe-client)
install(DIRECTORY include/ TYPE INCLUDE)
