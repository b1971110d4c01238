#include "ground/formats/envi_roi.hpp"

#include <optional>
#include <string>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

class RoiParser {
 public:
  RoiParser(const std::filesystem::path& path, hal::CubeHeader& image, ClassList& classes)
      : path_(path), image_(image), classes_(classes) {}

  std::vector<PixelMark> parse(std::string_view text) {
    for (const std::string_view row : hal::split(text, "\n")) {
      ++row_number_;
      if (row.starts_with(';')) {
        read_comment(hal::trimmed(row.substr(1)));
      } else if (!row.empty()) {
        read_pixel(words_of(row));
      }
    }
    if (skip_full_regions()) refuse("it ends before the pixels that its ROI npts announce");
    return std::move(marks_);
  }

 private:
  struct Region {
    std::size_t class_index;
    std::uint64_t pixels_to_come = 0;
  };

  static std::vector<std::string_view> words_of(std::string_view row) {
    std::vector<std::string_view> words = hal::split(row, " \t");
    std::erase(words, "");
    return words;
  }

  void read_comment(std::string_view comment) {
    const std::string_view value = hal::trimmed(comment.substr(comment.find(':') + 1));
    if (comment.starts_with("ROI name:")) {
      if (value.empty()) refuse("a region has no name");
      regions_.push_back({classes_.add(value)});
    } else if (comment.starts_with("ROI npts:") && !regions_.empty()) {
      regions_.back().pixels_to_come = count(value, 0, hal::CsvReader::kMostBytes);
    } else if (comment.starts_with("File Dimension:")) {
      read_size(hal::split(value, "x"));
    } else if (const auto words = words_of(comment); words.size() >= 3 && words[0] == "ID") {
      has_columns_ = words[1] == "X" && words[2] == "Y";
    }
  }

  void read_size(const std::vector<std::string_view>& sides) {
    if (sides.size() != 2) refuse("File Dimension must be SAMPLES x LINES");
    const std::size_t samples = count(sides[0], 1, hal::kMostSamples);
    const std::size_t lines = count(sides[1], 1, hal::kMostLines);
    if (image_.lines > 0 && (lines != image_.lines || samples != image_.format.samples)) {
      refuse(kernels::join_text("they were drawn on ", lines, " lines and ", samples,
                                " samples, but the image has ", image_.lines, " and ",
                                image_.format.samples));
    }
    image_.lines = lines;
    image_.format.samples = samples;
  }

  void read_pixel(const std::vector<std::string_view>& words) {
    if (!has_columns_ || image_.lines == 0) {
      refuse(
          "only ENVI Classic's layout is read, with File Dimension and the columns ID, X and Y; "
          "export the regions as a shapefile");
    }
    if (words.size() < 3) refuse("a pixel needs an ID, an X and a Y");
    if (!skip_full_regions()) refuse("it has more pixels than its ROI npts announce");
    --regions_[region_].pixels_to_come;
    marks_.push_back({static_cast<std::uint32_t>(count(words[2], 1, image_.lines) - 1),
                      static_cast<std::uint32_t>(count(words[1], 1, image_.format.samples) - 1),
                      regions_[region_].class_index});
  }

  /// False if no region still waits for a pixel.
  bool skip_full_regions() {
    while (region_ < regions_.size() && regions_[region_].pixels_to_come == 0) ++region_;
    return region_ < regions_.size();
  }

  std::uint64_t count(std::string_view word, std::uint64_t least, std::uint64_t most) const {
    const std::optional<std::uint64_t> value = hal::parse_count(word);
    if (value && *value >= least && *value <= most) return *value;
    refuse(kernels::join_text(hal::in_quotes(word), " must be a whole number from ", least, " to ",
                              most));
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    hal::refuse_file(kernels::join_text(path_.string(), ":", row_number_),
                     "in ENVI's regions of interest, " + cause);
  }

  const std::filesystem::path& path_;
  hal::CubeHeader& image_;
  ClassList& classes_;
  std::vector<Region> regions_;
  std::vector<PixelMark> marks_;
  std::size_t region_ = 0;
  std::size_t row_number_ = 0;
  bool has_columns_ = false;
};

}  // namespace

bool is_envi_roi_text(const std::filesystem::path& path) {
  constexpr std::size_t kOpeningBytes = 512;
  const std::string start = hal::decode_text(hal::InputFile(path).beginning(kOpeningBytes));
  return start.starts_with(';') && start.find("; Number of ROIs:") != std::string::npos;
}

std::vector<PixelMark> read_envi_roi_text(const std::filesystem::path& path, hal::CubeHeader& image,
                                          ClassList& classes) {
  return RoiParser(path, image, classes)
      .parse(hal::decode_text(hal::InputFile(path).contents(hal::CsvReader::kMostBytes)));
}

}  // namespace swathe::ground
