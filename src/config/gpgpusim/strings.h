// The fields within GPGPU-Sim's compound values, such as cache strings.
#pragma once

#include "config/gpgpusim/setting.h"

namespace warpsim::config::gpgpusim {

// Gives each field its name, and those that the text may leave out their defaults. A plain value,
// or the cache `none`, is one field without a name. Throws an Error that gives the line and cause.
std::vector<Setting> fields_of(const Setting& setting);

// Of an option's default. Where that is not recorded, it is one field without a text.
std::vector<Setting> default_fields(const std::string& name, const std::string& place);

}  // namespace warpsim::config::gpgpusim
