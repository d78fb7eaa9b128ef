exported_functions(functions "${CUDA_cudart_LIBRARY}" "_*cuda")
api_library(cudart 13 VERSIONED FUNCTIONS ${functions})
