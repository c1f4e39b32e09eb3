find_package(cereal REQUIRED)
tpuvp_add_library(tpuvp_ranks PUBLIC tpuvp_system PRIVATE cereal::cereal)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX GLOBAL)
if(MPI_CXX_FOUND)
  target_link_libraries(tpuvp_ranks PRIVATE MPI::MPI_CXX)
  target_compile_definitions(tpuvp_ranks PRIVATE TPUVP_HAS_MPI)
endif()
