// The launcher of the direct steps that convert long rows.
#pragma once

#include "copy/packs.h"

#include <cuda_runtime_api.h>

cudaError_t launch_packs(const fmi_packs &packs, bool is_large, cudaStream_t stream);
