# All that the build needs but ROCm, for a machine that lacks it or a user who cannot install it.
name: gpuqual
channels:
  - conda-forge
  - nodefaults
dependencies:
  # ROCm's compiler reads this g++'s headers, so it must not be much newer than the oldest ROCm.
  - gxx_linux-64=12
  # With this, the programs run on RHEL 8 and anything later.
  - sysroot_linux-64=2.28
  - cmake>=3.22
  - ninja
  - pkg-config
  - gtest
  - gmock
  - cli11
  - nlohmann_json
  - tomlplusplus
  - fmt
  - re2
  - zlib
  - libsqlite
  - libdrm
