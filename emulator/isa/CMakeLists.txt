# The GFX9 instruction interpreter. dispatch.hpp is its whole interface.
include(CheckCXXSourceRuns)

# It is loaded by its versioned name: the plain one comes only with the development package.
get_filename_component(comgr ${amd_comgr_LIBRARY} REALPATH)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" comgr ${comgr})

gpuqual_glob(sources *.cpp ops/*.cpp)
add_library(vnode_isa STATIC ${sources})
add_library(gpuqual::vnode_isa ALIAS vnode_isa)
target_compile_definitions(vnode_isa PRIVATE VNODE_COMGR_LIBRARY="${comgr}")
target_link_libraries(vnode_isa PUBLIC gpuqual::comgr_headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(vnode_isa PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Lane loops must vectorise, and each operation must round exactly where its source says.
target_compile_options(vnode_isa PRIVATE -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off)
# A loop that clang leaves scalar is only slower.
target_compile_options(vnode_isa PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

check_cxx_source_runs([[
  int main() {
    return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi2"));
  }
]] VNODE_USE_AVX2)
if(VNODE_USE_AVX2)
  target_compile_options(vnode_isa PRIVATE -march=x86-64-v3)
endif()
