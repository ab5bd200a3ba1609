find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
file(GLOB write_once CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */plain.c */*_kernels.c
     solvers/*.c)
list(REMOVE_ITEM sources ${write_once})
if(FIELDMARK_HAVE_CUDA)
  file(GLOB device_sources CONFIGURE_DEPENDS */*.cu)
else()
  list(FILTER sources EXCLUDE REGEX "^baseline/")
endif()

add_library(fieldmark_kernels STATIC ${sources} ${device_sources})
fieldmark_add_kernels(fieldmark_kernels ${write_once})
target_include_directories(fieldmark_kernels PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(fieldmark_kernels PUBLIC fieldmark_static PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
if(FIELDMARK_HAVE_CUDA)
  target_include_directories(fieldmark_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
