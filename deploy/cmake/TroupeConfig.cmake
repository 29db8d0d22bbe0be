# find_package(Troupe), for CMake 3.20 and later. It finds everything from its own place, so an install can be moved.
#
#   Troupe::client      the client library
#   Troupe::server      the API of a game module; not in the Windows package
#   Troupe::trouped, Troupe::troupe, Troupe::troupe-gen    the programs; likewise
#
#   troupe_add_game(NAME HEADERS header... [SOURCES file...] [LEVELS file...] [GRAPHS file...])
#       builds NAME.so, with its levels and node graphs beside it

if(TARGET Troupe::client)
  return()
endif()
get_filename_component(_troupe_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# Without contraction, a movement step gives the same bits on the client and the server.
function(_troupe_import name location)
  add_library(Troupe::${name} SHARED IMPORTED)
  set_target_properties(Troupe::${name} PROPERTIES
    IMPORTED_LOCATION "${_troupe_prefix}/${location}"
    INTERFACE_INCLUDE_DIRECTORIES "${_troupe_prefix}/include"
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang>:-ffp-contract=off>"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

if(EXISTS "${_troupe_prefix}/bin/troupe-client.dll")
  _troupe_import(client bin/troupe-client.dll)
  set_target_properties(Troupe::client PROPERTIES IMPORTED_IMPLIB "${_troupe_prefix}/lib/troupe-client.lib")
  return()
endif()

_troupe_import(reflect lib/libtroupe-reflect.so m)
_troupe_import(client lib/libtroupe-client.so Troupe::reflect)
_troupe_import(server lib/libtroupe.so Troupe::reflect)
# Without -Bsymbolic, a game's own step() or index() would resolve to the C library's, which the daemon loaded first.
set_target_properties(Troupe::server PROPERTIES INTERFACE_LINK_OPTIONS "LINKER:-Bsymbolic")

foreach(_troupe_program trouped troupe troupe-gen)
  add_executable(Troupe::${_troupe_program} IMPORTED)
  set_target_properties(Troupe::${_troupe_program} PROPERTIES
    IMPORTED_LOCATION "${_troupe_prefix}/bin/${_troupe_program}")
endforeach()

# Copies files to the module's folder whenever they change. A level keeps its path from the current folder.
function(_troupe_copy_data name folder)
  foreach(file IN LISTS ARGN)
    get_filename_component(source "${file}" ABSOLUTE)
    file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    if(folder OR relative MATCHES "^\\.\\./")
      get_filename_component(relative "${source}" NAME)
    endif()
    set(copy "${CMAKE_CURRENT_BINARY_DIR}/${folder}${relative}")
    if(NOT copy STREQUAL source)
      add_custom_command(OUTPUT "${copy}" DEPENDS "${source}"
        COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${copy}" VERBATIM)
      target_sources(${name} PRIVATE "${copy}")
    endif()
  endforeach()
endfunction()

# An imported LEVEL.json has its meshes in the folder LEVEL.meshes.
function(_troupe_copy_meshes name)
  foreach(level IN LISTS ARGN)
    get_filename_component(source "${level}" ABSOLUTE)
    string(REGEX REPLACE "\\.json$" ".meshes" source "${source}")
    file(RELATIVE_PATH folder "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    if(folder MATCHES "^\\.\\./")
      get_filename_component(folder "${source}" NAME)
    endif()
    file(GLOB meshes CONFIGURE_DEPENDS "${source}/*.mesh")
    _troupe_copy_data(${name} "${folder}/" ${meshes})
  endforeach()
endfunction()

function(troupe_add_game name)
  cmake_parse_arguments(PARSE_ARGV 1 game "" "" "HEADERS;SOURCES;LEVELS;GRAPHS")
  if(NOT game_HEADERS OR game_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: troupe_add_game(NAME HEADERS header... [SOURCES file...] [LEVELS file...] [GRAPHS file...])")
  endif()

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}.generated")
  set(generated "${out}/troupe.module.c")
  set(headers "")
  set(folders "")
  foreach(header IN LISTS game_HEADERS)
    get_filename_component(header "${header}" ABSOLUTE)
    get_filename_component(stem "${header}" NAME_WLE)
    get_filename_component(folder "${header}" DIRECTORY)
    list(APPEND headers "${header}")
    list(APPEND folders "${folder}")
    list(APPEND generated "${out}/${stem}.generated.c" "${out}/${stem}.generated.h")
  endforeach()

  # troupe-gen leaves an unchanged output alone, so a stamp says when it last ran. It gets the target's own folders and
  # macros, so that it reads the headers as the compiler does.
  set(includes "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
  set(macros "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
  add_custom_command(OUTPUT "${out}/stamp" BYPRODUCTS ${generated}
    COMMAND Troupe::troupe-gen --out "${out}" --depfile "${out}/stamp" "-I$<JOIN:${includes},;-I>"
            "$<$<BOOL:${macros}>:-D$<JOIN:${macros},;-D>>" ${headers}
    DEPENDS ${headers} Troupe::troupe-gen DEPFILE "${out}/stamp"
    COMMENT "Reflecting ${name}" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}_reflection DEPENDS "${out}/stamp")

  add_library(${name} MODULE ${game_SOURCES} ${generated})
  add_dependencies(${name} ${name}_reflection)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}>")
  target_include_directories(${name} PRIVATE "${out}" ${folders})
  target_link_libraries(${name} PRIVATE Troupe::server)
  # These name an _Implementation that is missing or that Troupe would never call, and a write that would never be sent.
  target_link_options(${name} PRIVATE "LINKER:-z,defs")
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-Werror=missing-prototypes;-Werror=implicit-function-declaration>"
    "$<$<COMPILE_LANGUAGE:C>:-Werror=incompatible-pointer-types>"
    "$<$<COMPILE_LANG_AND_ID:C,GNU>:-Werror=discarded-qualifiers>")
  _troupe_copy_data(${name} "" ${game_LEVELS})
  _troupe_copy_meshes(${name} ${game_LEVELS})
  _troupe_copy_data(${name} "${name}.graphs/" ${game_GRAPHS})
endfunction()
