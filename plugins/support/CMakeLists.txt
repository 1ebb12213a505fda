graft_library(graft_support
  base64.cpp decimal.cpp floats.cpp header_text.cpp java_text.cpp json_reader.cpp json_writer.cpp temporal.cpp utf8.cpp
  LINK OpenSSL::Crypto RapidJSON)
