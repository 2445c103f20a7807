# The virtual node: a launcher, a preloaded library, and the driver that it loads on demand.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_subdirectory(isa)

# These small files are mostly standard headers, so one unit for each target is much the quickest.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

gpuqual_glob(sources node/*.cpp sysfs/*.cpp)
add_library(vnode_node STATIC ${sources})
add_library(gpuqual::vnode_node ALIAS vnode_node)
target_link_libraries(vnode_node PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

gpuqual_glob(sources preload/*.cpp)
add_library(vnode_preload MODULE ${sources})
target_link_libraries(vnode_preload PRIVATE gpuqual::vnode_node)
set_target_properties(vnode_preload PROPERTIES OUTPUT_NAME gpuqual-vnode)
# Fortified headers define some of the functions that this library defines.
target_compile_options(vnode_preload PRIVATE -U_FORTIFY_SOURCE)

gpuqual_glob(sources driver/*.cpp)
add_library(vnode_driver MODULE ${sources})
target_link_libraries(vnode_driver PRIVATE gpuqual::vnode_node gpuqual::vnode_isa)
set_target_properties(vnode_driver PROPERTIES OUTPUT_NAME gpuqual-vnode-driver)

foreach(library vnode_preload vnode_driver)
  target_link_options(${library} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
endforeach()

gpuqual_glob(sources launcher/*.cpp)
add_executable(gpuqual-vnode ${sources})
target_link_libraries(gpuqual-vnode PRIVATE gpuqual::vnode_node gpuqual::vnode_isa)
add_dependencies(gpuqual-vnode vnode_preload vnode_driver)
