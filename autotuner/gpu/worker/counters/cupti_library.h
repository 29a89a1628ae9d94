#pragma once

// CUPTI is loaded at its first use, so that a machine without it loses only the counters.

namespace launchtune {

/// The address of one of CUPTI's functions. Throws an Error with its remedy if CUPTI is missing or
/// too old.
void* cupti_function(const char* name);

}  // namespace launchtune

#define LAUNCHTUNE_CUPTI(function) \
  reinterpret_cast<decltype(&(function))>(::launchtune::cupti_function(#function))
