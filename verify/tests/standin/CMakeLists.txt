# Programs that have the stand-in for the CUDA run time in place of the real one, and their tests.
if(NOT TARGET fieldmark_tests OR NOT FIELDMARK_PYTHON)
  return()
endif()

get_directory_property(environment DIRECTORY .. DEFINITION environment)
if(NOT FIELDMARK_HAVE_CUDA)
  set(obstacle "the stand-in needs a build with CUDA, and so nvcc")
elseif(FIELDMARK_SANITIZE)
  set(obstacle "the stand-in handles bad addresses by itself, so it cannot run under ASan")
endif()
if(obstacle)
  fieldmark_test(all standin sh -c "echo 'Skipped: ${obstacle}' && exit 77")
  return()
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(standin OBJECT ${sources})
target_include_directories(standin PUBLIC runtime $<TARGET_PROPERTY:insides,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(standin SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(standin PUBLIC $<TARGET_PROPERTY:fieldmark_static,INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(standin PUBLIC MPI::MPI_C OpenMP::OpenMP_C)
target_link_options(standin INTERFACE LINKER:--wrap=dlopen,--wrap=gethostname,--wrap=fmi_cuda_backend
                    LINKER:--wrap=fmi_calloc,--wrap=fmk_sysfs)

# The project's libraries are linked as files, which leaves the real run time out. So a call that
# the stand-in lacks is an undefined reference.
set(libraries fieldmark_harness fieldmark_verify fieldmark_kernels fieldmark_static)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(programs ${CMAKE_CURRENT_BINARY_DIR}/bin)

function(standin_program name)
  add_executable(standin_${name} ${ARGN})
  set_target_properties(standin_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${programs}
                        ENABLE_EXPORTS ON LINKER_LANGUAGE C CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(standin_${name} PRIVATE standin ${archives} ${FIELDMARK_JANSSON} benchmark::benchmark
                        ${FIELDMARK_HDF5_LIBRARIES} ZLIB::ZLIB stdc++ m ${CMAKE_DL_LIBS})
  add_dependencies(standin_${name} ${libraries})
endfunction()

standin_program(fieldmark ${PROJECT_SOURCE_DIR}/bench/fieldmark.c)
foreach(name default_context mistakes two_devices exchange sparse_changes)
  standin_program(${name} ${name}.c)
endforeach()

# The library's own tests, as they are compiled for a GPU. Each program gets build facts of its own.
standin_program(fieldmark_tests "$<FILTER:$<TARGET_OBJECTS:fieldmark_tests>,EXCLUDE,/facts[.]c>")
target_link_libraries(standin_fieldmark_tests PRIVATE ${FIELDMARK_CMOCKA})
get_target_property(options fieldmark_tests LINK_OPTIONS)
target_link_options(standin_fieldmark_tests PRIVATE ${options})
add_dependencies(standin_fieldmark_tests fieldmark_tests)

list(APPEND environment FIELDMARK_BIN=${programs} PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../program)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${script})
  fieldmark_test(${name} standin ${FIELDMARK_PYTHON} ${script})
endforeach()
set_property(TEST catalogue.standin PROPERTY RUN_SERIAL TRUE)
