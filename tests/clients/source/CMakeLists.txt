# A game that builds the client with its own toolchain. BUILD is Troupe's build folder.
cmake_minimum_required(VERSION 3.20)
project(gallery C)
add_subdirectory(${BUILD}/clients/source troupe)
target_compile_options(troupe-client PRIVATE -Wall -Wextra -Werror)

add_executable(conformance ../conformance/scenario.c ${BUILD}/gen/gallery.client.c)
target_include_directories(conformance PRIVATE ${BUILD}/gen)
target_link_libraries(conformance PRIVATE Troupe::client)

add_executable(dash_walk ../conformance/dash_walk.c ../conformance/gallery/dash.c)
target_link_libraries(dash_walk PRIVATE Troupe::client)
