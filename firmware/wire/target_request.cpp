#include "firmware/wire/target_request.hpp"

#include <algorithm>

#include "firmware/wire/product_codec.hpp"
#include "kernels/core/require.hpp"
#include "kernels/core/views.hpp"

namespace swathe::firmware {

Command add_target_command(const hal::Spectrum& target) {
  wire::Target proto;
  for (const double wavelength_nm : target.wavelengths_nm)
    proto.add_wavelengths_nm(static_cast<float>(wavelength_nm));
  proto.mutable_values()->Add(target.values.begin(), target.values.end());
  if (const auto& pixel = target.pixel) {
    proto.mutable_stored()->Add(pixel->stored.begin(), pixel->stored.end());
    proto.set_sample(pixel->sample);
    proto.set_relative_exposure(pixel->relative_exposure);
    const hal::LineFormat format = pixel->format.value_or(hal::LineFormat{});
    proto.set_samples(format.samples);
    proto.set_type(static_cast<std::uint32_t>(format.type));
  }
  return {"add-target", {target.name}, proto.SerializeAsString()};
}

hal::Spectrum parse_added_target(const Command& command) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  wire::Target proto;
  kernels::require(
      command.arguments.size() == 1 && command.data.size() <= kMostBytes &&
          proto.ParseFromString(command.data) &&
          (proto.wavelengths_nm().empty() || proto.wavelengths_nm_size() == proto.values_size()) &&
          std::ranges::all_of(proto.wavelengths_nm(), kernels::is_usable) &&
          proto.type() <= static_cast<std::uint32_t>(hal::SampleType::float64),
      "the target is malformed");
  hal::Spectrum target{command.arguments[0],
                       {proto.wavelengths_nm().begin(), proto.wavelengths_nm().end()},
                       {proto.values().begin(), proto.values().end()}};
  if (proto.stored().empty()) return target;
  hal::Spectrum::Pixel pixel{{proto.stored().begin(), proto.stored().end()}, proto.sample()};
  if (proto.samples() > 0)
    pixel.format = {proto.samples(), pixel.stored.size(),
                    static_cast<hal::SampleType>(proto.type())};
  pixel.relative_exposure = product_codec::read_relative_exposure(proto);
  target.pixel = pixel;
  return target;
}

}  // namespace swathe::firmware
