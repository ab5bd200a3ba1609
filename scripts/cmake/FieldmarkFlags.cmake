# Compiler settings for the project's own targets.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(host "$<COMPILE_LANGUAGE:C,CXX>")
set(device "$<COMPILE_LANGUAGE:CUDA>")

add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>")
add_compile_options("$<${host}:-Wall;-Wextra;-Wconversion;-Wshadow;-ffp-contract=off>"
                    "$<${device}:-Xcompiler=-Wall,-Wextra>")
# Otherwise a change elsewhere moves a host loop within its cache lines, and its time by a tenth.
add_compile_options("$<${host}:-falign-functions=64>")
# CUDA 12.8 and 12.9 would say for each file that 13 has no sm_70.
if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
  add_compile_options("$<${device}:-Wno-deprecated-gpu-targets>")
endif()
if(FIELDMARK_WERROR)
  add_compile_options("$<${host}:-Werror>" "$<${device}:-Werror=all-warnings>")
endif()
if(FIELDMARK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<${host}:${sanitizers}>")
  add_link_options(${sanitizers})
endif()
if(FIELDMARK_FUZZ)
  # Clang's check also refuses NULL + 0, the end of an empty list. GCC's, in the tests, does not.
  add_compile_options("$<${host}:-fsanitize=fuzzer-no-link;-fno-sanitize=pointer-overflow>")
endif()
