graft_library(graft_tls jks.cpp pkcs12.cpp protocols.cpp ssl_keys.cpp store.cpp LINK OpenSSL::SSL)
