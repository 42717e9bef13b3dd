aotc_generate_from_description(aotc_atomics.h
  ${PROJECT_SOURCE_DIR}/targets/descriptions/All.td --atomics)

set(sources aotc_atomics.h aotc_pool.c aotc_pool.h aotc_queue.c aotc_queue.h)
find_package(Threads REQUIRED)

# The runtime for this machine. For any other, users compile the installed sources themselves.
add_library(aotcRuntime STATIC ${sources})
set_target_properties(aotcRuntime PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
target_compile_options(aotcRuntime PRIVATE -O2 -Wall -Wextra -Wpedantic)
target_include_directories(aotcRuntime
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(aotcRuntime PUBLIC Threads::Threads)

list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_BINARY_DIR}/ AT 0)
install(FILES ${sources} DESTINATION share/aotc/runtime)
