find_package(aws-c-auth REQUIRED)
graft_library(graft_aws credentials.cpp signing.cpp LINK AWS::aws-c-auth)
