tpuvp_model_libraries(models)
tpuvp_add_library(tpuvp_system PUBLIC ${models})
