tpuvp_add_library(tpuvp_arch FOLDERS commands config mxu_designs
                  PUBLIC tpuvp_base PRIVATE tomlplusplus::tomlplusplus)
tpuvp_embed_files(tpuvp_arch ShippedChipFiles "${PROJECT_SOURCE_DIR}/scenarios/chips/*.toml")
