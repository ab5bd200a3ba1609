cmake_minimum_required(VERSION 3.25)
project(particles C CXX)

find_package(fieldmark 0.2 REQUIRED)

add_executable(particles)
fieldmark_add_kernels(particles particles.c)
target_link_libraries(particles PRIVATE fieldmark::fieldmark)
