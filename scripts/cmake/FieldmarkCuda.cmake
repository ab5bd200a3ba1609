# Enables CUDA if it is wanted and works. It decides anew at each configuring, and caches:
#
#   FIELDMARK_HAVE_CUDA, FIELDMARK_CUDA_ARCHITECTURES
#   FIELDMARK_CUDA_OBSTACLE  without CUDA, why; the program repeats it where it finds a GPU
#   FIELDMARK_CUDA_NOTICE    a line for the user, which the scripts show; or nothing

include(${CMAKE_CURRENT_LIST_DIR}/FieldmarkToolkit.cmake)

# Sets `cards` to the GPUs' compute capabilities, and `driver` to the driver's major version of CUDA.
function(_fieldmark_ask_driver)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  set(cards "")
  if(NOT failed)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${answer}")
    list(TRANSFORM cards REPLACE "\\." "")
    list(REMOVE_DUPLICATES cards)
  endif()
  execute_process(COMMAND nvidia-smi OUTPUT_VARIABLE answer ERROR_QUIET TIMEOUT 30)
  string(REGEX MATCH "CUDA Version: *([0-9]+)" driver "${answer}")
  set(driver "${CMAKE_MATCH_1}")
  return(PROPAGATE cards driver)
endfunction()

# Architectures that the user names may be another machine's, so this one's GPUs then do not matter.
# Where there are none, as on a login node, an earlier choice stays.
function(_fieldmark_choose_cuda)
  set(wanted "${CMAKE_CUDA_ARCHITECTURES}")
  if(NOT wanted)
    set(wanted "$ENV{CUDAARCHS}")
  endif()
  set(cards "")
  set(driver "")
  set(is_detected FALSE)
  if(NOT wanted OR wanted STREQUAL "native" OR wanted STREQUAL "${_FIELDMARK_DETECTED}")
    set(is_detected TRUE)
    _fieldmark_ask_driver()
  endif()
  if(NOT wanted OR wanted STREQUAL "native")
    set(wanted 80-real 90)
  endif()
  _fieldmark_find_toolkit("${wanted}" "${cards}" "${driver}")
  if(is_detected AND _fieldmark_obstacle STREQUAL "")
    set(_FIELDMARK_DETECTED "${_fieldmark_architectures}" CACHE INTERNAL "")
    set(CMAKE_CUDA_ARCHITECTURES "${_fieldmark_architectures}" CACHE STRING "The GPUs to compile for" FORCE)
  endif()
  return(PROPAGATE _fieldmark_obstacle _fieldmark_architectures _fieldmark_remarks)
endfunction()

set(_fieldmark_obstacle "FIELDMARK_CUDA is OFF")
set(_fieldmark_notice "")
if(FIELDMARK_CUDA)
  _fieldmark_choose_cuda()
endif()

if(_fieldmark_obstacle STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "${_fieldmark_architectures}")
  enable_language(CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cudart_static)
    set(_fieldmark_obstacle "CMake does not find the headers and libraries of nvcc's toolkit")
  endif()
endif()

string(TOUPPER "${FIELDMARK_CUDA}" _fieldmark_wish)
set(FIELDMARK_HAVE_CUDA OFF CACHE INTERNAL "")
if(_fieldmark_obstacle STREQUAL "")
  set(FIELDMARK_HAVE_CUDA ON CACHE INTERNAL "")
  set(FIELDMARK_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES} CACHE INTERNAL "")
  message(STATUS "CUDA ${CUDAToolkit_VERSION}, for architectures ${CMAKE_CUDA_ARCHITECTURES}")
  if(_fieldmark_remarks)
    set(_fieldmark_notice "Building with CUDA, but ${_fieldmark_remarks}.")
  endif()
elseif(_fieldmark_wish STREQUAL "AUTO")
  set(_fieldmark_notice "Building for the host alone, since ${_fieldmark_obstacle}.")
elseif(FIELDMARK_CUDA)
  message(FATAL_ERROR "FIELDMARK_CUDA is ${FIELDMARK_CUDA}, but ${_fieldmark_obstacle}.")
endif()

set(FIELDMARK_CUDA_OBSTACLE "${_fieldmark_obstacle}" CACHE INTERNAL "")
set(FIELDMARK_CUDA_NOTICE "${_fieldmark_notice}" CACHE INTERNAL "")
if(_fieldmark_notice)
  message(NOTICE "${_fieldmark_notice}")
endif()
