#include "ground/maps/png_writer.hpp"

#include <csetjmp>
#include <new>
#include <stdexcept>

#include <png.h>

namespace swathe::ground {
namespace {

void collect(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))
      ->append(reinterpret_cast<const char*>(bytes), count);
}

}  // namespace

PngWriter::Handles::~Handles() {
  png_destroy_write_struct(&png, &info);
}

// libpng fails by a long jump, so the file, which fails by an exception, is written outside it.
template <class Call>
void PngWriter::call_libpng(const Call& call) {
  if (setjmp(png_jmpbuf(handles_.png)) != 0) {
    throw std::runtime_error(file_.path().string() + ": the picture cannot be encoded");
  }
  call();
  file_.write(encoded_);
  encoded_.clear();
}

PngWriter::PngWriter(const std::filesystem::path& path, std::size_t height, std::size_t width)
    : file_(path), width_(width), missing_rows_(height) {
  handles_.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  handles_.info = png_create_info_struct(handles_.png);
  if (handles_.info == nullptr) throw std::bad_alloc();
  call_libpng([&] {
    png_set_write_fn(handles_.png, &encoded_, collect, [](png_structp) {});
    png_set_compression_level(handles_.png, 3);
    png_set_filter(handles_.png, 0, PNG_FILTER_SUB | PNG_FILTER_UP);
    png_set_IHDR(handles_.png, handles_.info, width, height, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(handles_.png, handles_.info);
  });
}

void PngWriter::write_row(std::span<const Rgb> row) {
  if (row.size() != width_ || missing_rows_ == 0)
    throw std::logic_error("a row does not fit its picture");
  --missing_rows_;
  call_libpng([&] { png_write_row(handles_.png, reinterpret_cast<png_const_bytep>(row.data())); });
}

void PngWriter::commit() {
  if (missing_rows_ > 0) throw std::logic_error("a picture got too few rows");
  call_libpng([&] { png_write_end(handles_.png, nullptr); });
  file_.commit();
}

}  // namespace swathe::ground
