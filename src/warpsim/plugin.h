// All that a plug-in for the cycle model needs. docs/plugins.md is the guide.
#pragma once

#include <utility>

#include "base/plugin_stamp.h"
#include "config/gpu.h"
#include "links/page_policies.h"
#include "power/energy.h"
#include "timing/address_hash.h"
#include "timing/block_dispatcher.h"
#include "timing/cache_bypass.h"
#include "timing/dram_scheduler.h"
#include "timing/prefetcher.h"
#include "timing/replacement.h"
#include "timing/warp_scheduler.h"

#if !defined(__GLIBCXX__) || defined(_GLIBCXX_DEBUG) || !_GLIBCXX_USE_CXX11_ABI
#error "A plug-in shares containers with warpsim, so it needs libstdc++ with its default layout."
#endif

// The simulator reads this from the file, and runs none of a plug-in that is for other headers.
[[gnu::used, gnu::retain, gnu::section(WARPSIM_STAMP_SECTION)]] static const char kWarpsimStamp[] =
    WARPSIM_INTERFACE;
