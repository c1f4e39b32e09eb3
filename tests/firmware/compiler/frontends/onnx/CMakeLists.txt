# The fuzzer starts from the same models.
add_library(tpuvp_onnx_models STATIC models/examples.cc models/graph_writer.cc)
target_include_directories(tpuvp_onnx_models PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(tpuvp_onnx_models PRIVATE -O0)

tpuvp_add_tests(onnx_test tpuvp_onnx_models tpuvp_tensors Boost::json)
add_dependencies(onnx_test tpuvp)
