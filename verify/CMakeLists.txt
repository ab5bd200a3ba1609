find_package(OpenMP REQUIRED COMPONENTS C)
find_path(FIELDMARK_XXHASH_DIR xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c engine/*.c reference/*.c)
add_library(fieldmark_verify STATIC ${sources})
fieldmark_add_kernels(fieldmark_verify engine/digest.cu engine/job.cu)
# The GPU must make and judge each value just as the host does.
set_source_files_properties(engine/job.cu PROPERTIES COMPILE_OPTIONS -fmad=false)
target_include_directories(fieldmark_verify PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE . ../kernels)
target_include_directories(fieldmark_verify SYSTEM PRIVATE ${FIELDMARK_XXHASH_DIR})
target_link_libraries(fieldmark_verify PUBLIC fieldmark_kernels PRIVATE OpenMP::OpenMP_C)
# Scalars of every type are read and written as bits.
target_compile_options(fieldmark_verify PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-strict-aliasing>)
