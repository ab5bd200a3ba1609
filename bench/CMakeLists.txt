find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(benchmark 1.7.1 REQUIRED)
find_path(FIELDMARK_JANSSON_DIR jansson.h REQUIRED)
find_library(FIELDMARK_JANSSON jansson REQUIRED)

# The suites, the plots and the facts of this build go into the program.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}" c_flags)
set(facts "library_build_type=$<LOWER_CASE:$<CONFIG>>" "google_benchmark=${benchmark_VERSION}"
          "c_compiler=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" "c_flags=${c_flags}"
          "checked=${FIELDMARK_CHECKED}")
if(FIELDMARK_HAVE_CUDA)
  string(STRIP "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}}" cuda_flags)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  list(APPEND facts "cuda_compiler=${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}"
       "cuda_flags=${cuda_flags}" "cuda_architectures=${architectures}")
else()
  list(APPEND facts "cuda_obstacle=${FIELDMARK_CUDA_OBSTACLE}")
endif()
list(JOIN facts "\n" facts)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/facts.txt CONTENT "${facts}\n")
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
add_custom_target(fieldmark_embed
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFACTS=${CMAKE_CURRENT_BINARY_DIR}/facts.txt
          -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/scripts/cmake/Embed.cmake
  BYPRODUCTS ${embedded} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c */*.c */*.cc)
list(REMOVE_ITEM sources fieldmark.c machine/gpu_cuda.c machine/gpu_none.c)
add_library(fieldmark_harness STATIC ${sources} ${embedded})
add_library(fieldmark::harness ALIAS fieldmark_harness)
add_dependencies(fieldmark_harness fieldmark_embed)
# A copy of fieldmark within another project's repository must not take that one's commit.
_fieldmark_track_commit(fieldmark_harness ${PROJECT_SOURCE_DIR} FALSE ${CMAKE_CURRENT_BINARY_DIR}/commit.h)
target_include_directories(fieldmark_harness PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE . ../verify ../kernels ../lib)
target_include_directories(fieldmark_harness SYSTEM PRIVATE ${FIELDMARK_JANSSON_DIR} ${ZLIB_INCLUDE_DIRS})
target_link_libraries(fieldmark_harness PUBLIC fieldmark_verify PRIVATE OpenMP::OpenMP_C)
get_target_property(benchmark_file benchmark::benchmark LOCATION)
fieldmark_link_bundled(fieldmark_harness ${FIELDMARK_JANSSON} ${FIELDMARK_JANSSON})
fieldmark_link_bundled(fieldmark_harness benchmark::benchmark ${benchmark_file})
target_link_libraries(fieldmark_harness PRIVATE stdc++ ${CMAKE_DL_LIBS})
if(FIELDMARK_HAVE_CUDA)
  target_sources(fieldmark_harness PRIVATE machine/gpu_cuda.c machine/gpu_delay.cu)
  target_include_directories(fieldmark_harness SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(fieldmark_harness PRIVATE machine/gpu_none.c)
endif()

# The program looks for reference results in ../share, as it does once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/fieldmark)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/results ${PROJECT_BINARY_DIR}/share/fieldmark/results SYMBOLIC)

# It holds the library, so that a copy of it stays the build that it was.
add_executable(fieldmark_program fieldmark.c)
set_target_properties(fieldmark_program PROPERTIES OUTPUT_NAME fieldmark)
target_link_libraries(fieldmark_program PRIVATE fieldmark_harness)
