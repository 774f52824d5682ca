// The start of halo exchange. The directives themselves enter through xmprt.h.
#pragma once

#include "runtime/exchange/Traffic.h"
#include "xmprt/optimize.h"

namespace penumbra::runtime {

class Schedule;
struct ExchangeSettings;
struct HaloPolicy;
/// The service that holds the schedules of all directives.
struct Halos;

/// Collective over all nodes, after the host and the report have started. Reads XMP_REFLECT_METHOD,
/// XMP_REFLECT_TYPE and XMP_REFLECT_OPTIONS, and starts the one-sided layer if halos may need it.
void startHalos();
/// The same, with the given settings.
void startHalos(const ExchangeSettings &settings);

/// A reflect in which each array has its own clauses.
void exchangeHalos(xmprt_site *site, int count, const xmprt_field *fields,
                   const xmprt_halo *clauses, xmprt_index async);

/// The addresses last until the directive is next reached.
struct HaloCall {
  Schedule &schedule;
  const Addresses &arrays;
};

/// The same reflect, for the caller to make later. Building a schedule may wait for other nodes and
/// drop older schedules, so `beforeBuilding` must make the calls that are outstanding.
HaloCall prepareHalos(xmprt_site *site, int count, const xmprt_field *fields,
                      const xmprt_halo *clauses, bool async, void (*beforeBuilding)());

const HaloPolicy &haloPolicy();

} // namespace penumbra::runtime
