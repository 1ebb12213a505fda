graft_library(graft_net peer.cpp socket.cpp trust.cpp LINK Boost::headers OpenSSL::SSL Threads::Threads)
