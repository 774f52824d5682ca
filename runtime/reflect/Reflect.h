// The start of halo exchange. The directives themselves enter through xmprt.h.
#pragma once

#include "xmprt/optimize.h"

namespace penumbra::runtime {

struct ExchangeSettings;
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

} // namespace penumbra::runtime
