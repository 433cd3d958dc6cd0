pllf_library(fitting)
pllf_vector_kernels(pllf_fitting)
