# One process runs them all, since TensorFlow takes seconds to load. `./dev test` creates .venv.
add_test(NAME models
  COMMAND ${PROJECT_SOURCE_DIR}/.venv/bin/python -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST models PROPERTY ENVIRONMENT
  AOTC_BUILD=${PROJECT_BINARY_DIR} TF_CPP_MIN_LOG_LEVEL=3 TF_ENABLE_ONEDNN_OPTS=0)
