# A script that writes OUTPUT, a header with one C string: the commit of the project at ROOT, which
# ends in -dirty if tracked files have changed, or "unknown". It leaves the file alone if that is as
# before. With MAY_BE_NESTED, the project may also be a tracked folder of a larger repository.

cmake_minimum_required(VERSION 3.25)

set(is_in_git FALSE)
if(EXISTS ${ROOT}/.git)
  set(is_in_git TRUE)
elseif(MAY_BE_NESTED)
  execute_process(COMMAND git ls-files --error-unmatch CMakeLists.txt WORKING_DIRECTORY ${ROOT}
                  RESULT_VARIABLE is_untracked OUTPUT_QUIET ERROR_QUIET)
  if(NOT is_untracked)
    set(is_in_git TRUE)
  endif()
endif()

set(commit "")
if(is_in_git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${ROOT}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if("${commit}" STREQUAL "")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "\"@commit@\"\n" @ONLY)
