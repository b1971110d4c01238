#include "ground/labels/label_job.hpp"

#include "ground/formats/converter.hpp"

namespace swathe::ground {

std::vector<std::string> run_label_job(const LabelJob& job) {
  return run_converter(
      kGdal, job.source_name,
      {"labels", std::to_string(static_cast<int>(job.kind)), job.source, job.layer, job.class_field,
       job.system, job.image, job.track, job.output, job.source_name, job.image_name});
}

LabelJob label_job_of(const std::vector<std::string>& arguments) {
  return {static_cast<LabelJob::Kind>(std::stoi(arguments.at(1))),
          arguments.at(2),
          arguments.at(3),
          arguments.at(4),
          arguments.at(5),
          arguments.at(6),
          arguments.at(7),
          arguments.at(8),
          arguments.at(9),
          arguments.at(10)};
}

}  // namespace swathe::ground
