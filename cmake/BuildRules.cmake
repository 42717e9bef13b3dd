# How aotc's own libraries and tools are built.

# Settings that all of our C++ shares. Generated headers count as system headers, so that neither
# the compiler nor clang-tidy reports on them.
add_library(aotcSettings INTERFACE)
target_include_directories(aotcSettings INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_include_directories(aotcSettings SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/src ${PROJECT_BINARY_DIR} ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# Clang reports a deprecated call inside GCC 12's own std::stable_sort.
target_compile_options(aotcSettings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -Wno-deprecated-declarations)
target_link_libraries(aotcSettings INTERFACE MLIR LLVM)

# MLIR's headers are most of each file's compile time, so one precompiled header serves every target.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(aotcPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(aotcPrecompiled PRIVATE aotcSettings)
target_precompile_headers(aotcPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>)

# aotc_library(NAME SOURCES file... [LINK library...])
function(aotc_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} aotcSettings)
  target_precompile_headers(${name} REUSE_FROM aotcPrecompiled)
endfunction()

# aotc_executable(NAME SOURCES file... [LINK library...])
function(aotc_executable name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} aotcSettings)
  target_precompile_headers(${name} REUSE_FROM aotcPrecompiled)
endfunction()

# aotc_tablegen(TARGET FILE.td OUTPUT flag [OUTPUT flag]...) runs mlir-tblgen for TARGET.
function(aotc_tablegen target source)
  set(includes ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM includes PREPEND -I)
  set(pairs ${ARGN})
  while(pairs)
    list(POP_FRONT pairs output flags)
    separate_arguments(flags)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(OUTPUT ${output}
      COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${flags} ${includes}
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output} -d ${output}.d --write-if-changed
      DEPENDS ${source}
      DEPFILE ${output}.d
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endwhile()
endfunction()
