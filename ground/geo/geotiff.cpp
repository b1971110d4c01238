#include "ground/geo/geotiff.hpp"

#include "ground/formats/converter.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {

void write_geotiff(const GeotiffJob& job, const hal::Warn& warn) {
  const std::vector<std::string> arguments{"export",
                                           job.map,
                                           job.track,
                                           job.output,
                                           hal::format_number(job.pixel_m),
                                           hal::format_number(job.field_of_view_deg),
                                           job.terrain_m ? hal::format_number(*job.terrain_m) : "",
                                           job.keep_stale ? "keep" : ""};
  for (const std::string& warning : run_converter(kGdal, job.output, arguments, job.timeout))
    warn(warning);
}

GeotiffJob geotiff_job_of(const std::vector<std::string>& arguments) {
  const auto number = [&](std::size_t i) { return hal::parse_number(arguments.at(i)); };
  return {arguments.at(1),       arguments.at(2), arguments.at(3),         number(4).value_or(0),
          number(5).value_or(0), number(6),       !arguments.at(7).empty()};
}

}  // namespace swathe::ground
