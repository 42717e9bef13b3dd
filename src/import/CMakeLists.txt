find_package(Protobuf REQUIRED)
find_program(FLATC flatc REQUIRED)
find_library(LEVELDB_LIBRARY leveldb REQUIRED)
find_library(FLATBUFFERS_LIBRARY flatbuffers REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)

set(proto ${CMAKE_CURRENT_BINARY_DIR}/tensorflow/Model.pb)
add_custom_command(OUTPUT ${proto}.cc ${proto}.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/src --cpp_out=${PROJECT_BINARY_DIR}/src
          ${CMAKE_CURRENT_SOURCE_DIR}/tensorflow/Model.proto
  DEPENDS tensorflow/Model.proto
  VERBATIM)
set_source_files_properties(${proto}.cc PROPERTIES COMPILE_OPTIONS -w SKIP_PRECOMPILE_HEADERS ON)

set(schema ${CMAKE_CURRENT_BINARY_DIR}/tflite/Model_generated.h)
add_custom_command(OUTPUT ${schema}
  COMMAND ${FLATC} --cpp --scoped-enums --gen-object-api --no-warnings
          -o ${CMAKE_CURRENT_BINARY_DIR}/tflite ${CMAKE_CURRENT_SOURCE_DIR}/tflite/Model.fbs
  DEPENDS tflite/Model.fbs
  VERBATIM)

aotc_library(aotcImport
  SOURCES
    Format.cpp Import.cpp Interface.cpp Weights.cpp
    tensorflow/Attributes.cpp tensorflow/Checkpoint.cpp tensorflow/Graph.cpp
    tensorflow/GraphDef.cpp tensorflow/GraphImporter.cpp tensorflow/Parse.cpp
    tensorflow/SavedModel.cpp tensorflow/Variables.cpp ${proto}.cc
    tflite/CustomOps.cpp tflite/Operator.cpp tflite/Tflite.cpp tflite/Translations.cpp ${schema}
  LINK aotcTf protobuf::libprotobuf ${LEVELDB_LIBRARY} ${ISAL_LIBRARY} ${FLATBUFFERS_LIBRARY})

aotc_executable(aotc-list-ops SOURCES ListOps.cpp LINK aotcImport)
