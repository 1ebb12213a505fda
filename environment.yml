# The compiler, libraries and test tools. `./dev` installs them into the user's cache folder.
name: graft
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14
  - cmake
  - ninja
  - ccache
  - mold
  - pkg-config
  - clang-tools=22
  - librdkafka>=2.14
  - libboost-devel=1.91
  - rapidjson
  - yaml-cpp
  - catch2>=3
  - rapidcheck
  - spdlog
  - cli11
  - re2
  - openssl
  - libcurl
  - libmongoc
  - libprotobuf
  - aws-c-auth
  - python=3.12
  - pip
