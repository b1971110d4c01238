#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include <zlib.h>

#include "hal/storage/file.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/model/model.pb.h"

namespace swathe::pipeline {
namespace {

using kernels::Matrix;
using kernels::require;

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

constexpr std::string_view kMagic = "SWATHMDL";
constexpr std::size_t kMostBodyBytes = std::size_t{1} << 30U;

/// Follows the magic, and is followed by the body.
struct Header {
  std::uint32_t version;
  std::uint32_t body_crc32;
  std::uint64_t body_bytes;
};
constexpr std::size_t kBodyOffset = kMagic.size() + sizeof(Header);

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void encode(const FittedStage& stage, stored::Stage& out) {
  out.set_name(stage.name);
  for (const auto& [name, value] : stage.settings) {
    stored::Setting& setting = *out.add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  for (const auto& [name, values] : stage.arrays) {
    stored::Array& array = *out.add_arrays();
    array.set_name(name);
    // The schema numbers the types as the variant orders them.
    array.set_type(static_cast<stored::Array::Type>(values.index()));
    std::visit(
        [&](const auto& matrix) {
          array.set_rows(matrix.rows());
          array.set_cols(matrix.cols());
          array.set_values(matrix.flat().data(), matrix.flat().size_bytes());
        },
        values);
  }
}

std::string encode(const Model& model) {
  stored::Model out;
  out.set_bands(model.bands.count);
  for (const double wavelength : model.bands.wavelengths_nm) out.add_wavelengths_nm(wavelength);
  for (const LegendEntry& entry : model.legend) {
    stored::LegendEntry& stored = *out.add_legend();
    stored.set_name(entry.name);
    stored.set_rgb(entry.rgb[0] << 16U | entry.rgb[1] << 8U | entry.rgb[2]);
  }
  for (const Tier& tier : model.tiers) {
    stored::Tier& stored = *out.add_tiers();
    stored.set_name(tier.name);
    stored.set_accuracy(tier.accuracy);
    stored.set_held_out_pixels(tier.held_out_pixels);
    for (const FittedStage& stage : tier.stages) encode(stage, *stored.add_stages());
  }
  require(out.ByteSizeLong() <= kMostBodyBytes, "the model has ", out.ByteSizeLong(),
          " bytes; the limit is ", kMostBodyBytes);
  return out.SerializeAsString();
}

template <class T>
Array decode_as(const stored::Array& array) {
  const std::size_t bytes = array.values().size();
  require(bytes % sizeof(T) == 0 && bytes / sizeof(T) == std::size_t{array.rows()} * array.cols(),
          "the array '", array.name(), "' is not of its stated size");
  Matrix<T> matrix(array.rows(), array.cols());
  std::copy_n(array.values().data(), bytes, reinterpret_cast<char*>(matrix.flat().data()));
  return matrix;
}

Array decode(const stored::Array& array) {
  if (array.type() == stored::Array::FLOAT32) return decode_as<float>(array);
  if (array.type() == stored::Array::INT32) return decode_as<std::int32_t>(array);
  require(array.type() == stored::Array::UINT16, "the array '", array.name(),
          "' has an unknown type");
  return decode_as<kernels::Label>(array);
}

FittedStage decode(const stored::Stage& stored) {
  FittedStage stage{stored.name()};
  for (const stored::Setting& setting : stored.settings())
    stage.settings[setting.name()] = setting.value();
  for (const stored::Array& array : stored.arrays()) stage.arrays[array.name()] = decode(array);
  return stage;
}

Model decode(const std::string& body) {
  stored::Model in;
  require(in.ParseFromString(body), "the model is damaged: its contents cannot be parsed");
  Model model{{in.bands(), {in.wavelengths_nm().begin(), in.wavelengths_nm().end()}}, {}, {}};
  for (const stored::LegendEntry& entry : in.legend()) {
    const auto channel = [&](unsigned shift) {
      return static_cast<std::uint8_t>(entry.rgb() >> shift);
    };
    model.legend.push_back({entry.name(), {channel(16), channel(8), channel(0)}});
  }
  for (const stored::Tier& stored : in.tiers()) {
    Tier& tier = model.tiers.emplace_back(
        Tier{stored.name(), {}, stored.accuracy(), stored.held_out_pixels()});
    for (const stored::Stage& stage : stored.stages()) tier.stages.push_back(decode(stage));
  }
  return model;
}

Header checked_header(std::string_view start, std::uint64_t file_bytes) {
  require(start.starts_with(kMagic.substr(0, start.size())),
          "this is not a model; `swathe train` makes one");
  require(start.size() == kBodyOffset, "the model is truncated: it has only ", file_bytes,
          " bytes");
  Header header{};
  std::memcpy(&header, start.substr(kMagic.size()).data(), sizeof header);
  require(header.version >= 1 && header.version <= kModelFormatVersion,
          "the model has format version ", header.version, ", and this program reads up to ",
          kModelFormatVersion);
  require(header.body_bytes <= kMostBodyBytes, "the model is damaged: it claims ",
          header.body_bytes, " bytes, and the limit is ", kMostBodyBytes);
  const std::uint64_t whole_bytes = kBodyOffset + header.body_bytes;
  require(file_bytes == whole_bytes, "the model is ",
          file_bytes < whole_bytes ? "truncated" : "damaged", ": it has ", file_bytes,
          " bytes, not ", whole_bytes);
  return header;
}

Model checked_model(const Header& header, const std::string& body) {
  require(checksum(body) == header.body_crc32, "the model is damaged: its checksum does not match");
  Model model = decode(body);
  require_flyable(model);
  return model;
}

}  // namespace

std::uint32_t model_id(const Model& model) {
  return checksum(encode(model));
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const std::string body = encode(model);
  const Header header{kModelFormatVersion, checksum(body), body.size()};
  hal::OutputFile file(path);
  file.write(kMagic);
  file.write(std::as_bytes(std::span(&header, 1)));
  file.write(body);
  file.commit();
}

Model load_model(const std::filesystem::path& path) {
  const hal::InputFile file(path);
  try {
    const Header header = checked_header(file.beginning(kBodyOffset), file.size_bytes());
    std::string body(header.body_bytes, '\0');
    file.read(kBodyOffset, std::as_writable_bytes(std::span(body)));
    return checked_model(header, body);
  } catch (const std::invalid_argument& error) {
    hal::refuse_file(path, error.what());
  }
}

Model parse_model(std::string_view file) {
  const Header header = checked_header(file.substr(0, kBodyOffset), file.size());
  return checked_model(header, std::string(file.substr(kBodyOffset)));
}

bool is_model_file(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) &&
         hal::InputFile(path).beginning(kMagic.size()) == kMagic;
}

}  // namespace swathe::pipeline
