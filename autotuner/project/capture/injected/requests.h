#pragma once

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/textures.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// Reads the current context's memory for launchtune, until that lets the program go on. Returns
/// whether launchtune still wants the launch.
bool serve_requests(Link& link, CUmodule module, TextureObjects& textures);

}  // namespace launchtune
