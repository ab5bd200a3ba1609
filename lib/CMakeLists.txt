find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS core/*.c view/*.c copy/*.c field/*.c grid/*.c io/*.c backend/host/*.c)
add_library(fieldmark STATIC ${sources})
add_library(fieldmark::fieldmark ALIAS fieldmark)
target_include_directories(fieldmark PUBLIC include PRIVATE .)
target_link_libraries(fieldmark PRIVATE OpenMP::OpenMP_C PUBLIC m)

if(FIELDMARK_CHECKED)
  target_compile_definitions(fieldmark PUBLIC FM_CHECKED)
endif()

if(FIELDMARK_DLPACK)
  find_path(FIELDMARK_DLPACK_DIR dlpack/dlpack.h)
else()
  unset(FIELDMARK_DLPACK_DIR CACHE)
endif()
if(FIELDMARK_DLPACK_DIR)
  target_include_directories(fieldmark SYSTEM PRIVATE ${FIELDMARK_DLPACK_DIR})
  target_compile_definitions(fieldmark PRIVATE FMI_HAVE_DLPACK)
endif()

if(FIELDMARK_HAVE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS backend/cuda/*.c backend/cuda/*.cu)
  target_sources(fieldmark PRIVATE ${sources})
  target_compile_definitions(fieldmark PRIVATE FMI_HAVE_CUDA)
  # The static run time loads the driver on first use, so programs start on machines without one.
  target_link_libraries(fieldmark PRIVATE CUDA::cudart_static)
endif()
