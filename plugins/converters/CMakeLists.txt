# GNU libiconv, whose header hides the C library's. FindIconv takes the one for the other.
find_library(ICONV_LIBRARY iconv REQUIRED)

graft_library(graft_converters advice.cpp json_converter.cpp json_payload.cpp json_schema.cpp
  number_converters.cpp text_converters.cpp LINK graft_support ${ICONV_LIBRARY})
graft_plugin(converters plugin.cpp LINK graft_converters)
