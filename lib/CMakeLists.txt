find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS */*.c backend/host/*.c exchange/transport/*.c)
file(GLOB write_once CONFIGURE_DEPENDS */*_kernels.c)
list(REMOVE_ITEM sources ${write_once})
add_library(fieldmark_static STATIC ${sources})
add_library(fieldmark::fieldmark_static ALIAS fieldmark_static)
fieldmark_add_kernels(fieldmark_static ${write_once})
set_target_properties(fieldmark_static PROPERTIES OUTPUT_NAME fieldmark)
target_include_directories(fieldmark_static PRIVATE .)
target_link_libraries(fieldmark_static PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS} pthread)
fieldmark_link_bundled(fieldmark_static ZLIB::ZLIB ${ZLIB_LIBRARIES})

if(FIELDMARK_HAVE_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS backend/cuda/*.c backend/cuda/*.cu)
  target_sources(fieldmark_static PRIVATE ${sources})
  target_compile_definitions(fieldmark_static PRIVATE FMI_HAVE_CUDA)
  # The static run time loads the driver on first use, so programs start on machines without one.
  fieldmark_link_bundled(fieldmark_static CUDA::cudart_static ${CUDA_cudart_static_LIBRARY})
  target_link_libraries(fieldmark_static PRIVATE stdc++ rt)
endif()

# The shared library is the static one, with all but fm_* hidden.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: fm_*; local: *; };\n")
add_library(fieldmark SHARED $<TARGET_OBJECTS:fieldmark_static>)
add_library(fieldmark::fieldmark ALIAS fieldmark)
set_target_properties(fieldmark PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINKER_LANGUAGE C)
target_link_libraries(fieldmark PRIVATE $<BUILD_INTERFACE:$<LINK_ONLY:fieldmark_static>>)
target_link_options(fieldmark PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

foreach(target fieldmark fieldmark_static)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC MPI::MPI_C m)
  target_compile_definitions(${target} PUBLIC OMPI_SKIP_MPICXX $<$<BOOL:${FIELDMARK_CHECKED}>:FM_CHECKED>)
endforeach()
