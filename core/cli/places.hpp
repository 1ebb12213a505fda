// The libraries that ship with Graft have the folders of the machine that built them compiled in.
#pragma once

namespace graft::core {

// Points them, for the whole process, at this system's certificate authorities and at this installation.
// It sets environment variables, so call it before there is a second thread.
void use_this_systems_places();

}  // namespace graft::core
