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
  - clang-22  # the built-in headers that clang-tidy needs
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
  - python=3.12
  - pip
  - pip:
      - confluent-kafka==2.16.2
      - cryptography==51.0.1
      - jsonschema==4.26.0
      - mypy==2.5.0
      - neo4j==6.4.1
      - psutil==7.2.2
      - pytest==9.2.0
      - pytest-timeout==2.4.0
      - requests==2.34.2
      - ruff==0.17.8
      - types-jsonschema==4.26.0.20261006
      - types-psutil==7.2.2.20261223
      - types-requests==2.33.0.20261030
