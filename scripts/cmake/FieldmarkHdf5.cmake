# Finds HDF5. If it is to be used, this sets FIELDMARK_HAVE_HDF5, the options that find its headers,
# and its libraries, with HDF5's own first. Serial and parallel builds of it serve alike. The lists of
# time series are JSON, so VTKHDF files need Jansson too.

function(fieldmark_hdf5_files result)
  set(files "")
  foreach(library IN LISTS HDF5_C_LIBRARIES)
    if(TARGET ${library})
      get_target_property(library ${library} LOCATION)
    endif()
    list(APPEND files ${library})
  endforeach()
  # A shared library brings its own dependencies.
  list(GET files 0 first)
  if(NOT first MATCHES "\\.a$")
    set(files ${first})
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Sets `result` to what stands in the way, if anything does.
function(fieldmark_find_hdf5 result)
  find_package(HDF5 QUIET COMPONENTS C)
  if(NOT HDF5_FOUND OR NOT HDF5_C_LIBRARIES)
    set(${result} "it was not found (install libhdf5-dev, or set HDF5_ROOT)" PARENT_SCOPE)
    return()
  endif()
  find_path(FIELDMARK_JANSSON_DIR jansson.h)
  find_library(FIELDMARK_JANSSON jansson)
  if(NOT FIELDMARK_JANSSON_DIR OR NOT FIELDMARK_JANSSON)
    set(${result} "Jansson, which goes with it, was not found (install libjansson-dev)" PARENT_SCOPE)
    return()
  endif()
  fieldmark_hdf5_files(libraries)
  set(options ${HDF5_INCLUDE_DIRS})
  list(REMOVE_ITEM options /usr/include ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM options PREPEND -isystem)

  # CMake also finds one that this compiler cannot use, such as the system's for a cross compiler,
  # or an archive that cannot go into a shared library.
  find_package(MPI REQUIRED COMPONENTS C)
  try_compile(links SOURCE_FROM_CONTENT try.c
              "#include <hdf5.h>\n_Static_assert(sizeof(hid_t) == 8, \"1.10 or later\");
               int main(void) { return H5open(); }\n"
              COMPILE_DEFINITIONS ${options} -fPIC LINK_OPTIONS -shared
              LINK_LIBRARIES ${libraries} MPI::MPI_C NO_CACHE)
  if(NOT links)
    list(GET libraries 0 file)
    set(${result} "${file} is older than 1.10, or does not link with this compiler" PARENT_SCOPE)
    return()
  endif()
  set(FIELDMARK_HDF5_OPTIONS ${options} PARENT_SCOPE)
  set(FIELDMARK_HDF5_LIBRARIES ${libraries} PARENT_SCOPE)
  set(${result} "" PARENT_SCOPE)
endfunction()

set(FIELDMARK_HAVE_HDF5 OFF)
string(TOUPPER "${FIELDMARK_HDF5}" choice)
if(NOT choice MATCHES "^(AUTO|ON|OFF|YES|NO|TRUE|FALSE|1|0)$")
  message(FATAL_ERROR "FIELDMARK_HDF5 is '${FIELDMARK_HDF5}'; it must be AUTO, ON or OFF")
elseif(choice)
  fieldmark_find_hdf5(hdf5_obstacle)
  if(NOT hdf5_obstacle)
    set(FIELDMARK_HAVE_HDF5 ON)
  elseif(choice STREQUAL AUTO)
    message(NOTICE "Building without HDF5, and so without VTKHDF files: ${hdf5_obstacle}")
  else()
    message(FATAL_ERROR "FIELDMARK_HDF5 is ON, but ${hdf5_obstacle}")
  endif()
endif()
