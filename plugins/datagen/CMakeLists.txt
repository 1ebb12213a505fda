graft_plugin(datagen datagen.cpp quickstarts.cpp)
