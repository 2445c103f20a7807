# What both wings stand on. No part links a GPU library.
foreach(folder base model profiles node judge)
  add_subdirectory(${folder})
endforeach()
