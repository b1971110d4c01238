// GDAL's virtual files unpack the zip archive, and hal reads each array's header.

#include <memory>

#include <cpl_string.h>
#include <cpl_vsi.h>

#include "ground/converters/gdal/import.hpp"
#include "hal/formats/npy_header.hpp"
#include "hal/formats/samples.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using VirtualFile = std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)>;

[[noreturn]] void refuse_damaged(const fs::path& file) {
  hal::refuse_file(file, "is truncated or damaged, and NumPy would not load it either");
}

VirtualFile open_member(const fs::path& file, const std::string& member) {
  VirtualFile opened(VSIFOpenL(member.c_str(), "rb"), VSIFCloseL);
  if (!opened) refuse_damaged(file);
  return opened;
}

void read_member(const fs::path& file, const std::string& member, const hal::NpyArray& stored,
                 const Array& array, const Slab& slab, std::span<std::byte> bytes) {
  const VirtualFile opened = open_member(file, member);
  const auto fetch = [&](std::uint64_t offset, std::span<std::byte> run) {
    CPLErrorReset();
    if (VSIFSeekL(opened.get(), stored.offset_bytes + offset, SEEK_SET) != 0 ||
        VSIFReadL(run.data(), 1, run.size(), opened.get()) != run.size() ||
        CPLGetLastErrorType() >= CE_Failure) {
      refuse_damaged(file);
    }
  };
  if (stored.descriptor.ends_with("i1")) {
    Array narrow = array;
    narrow.type = hal::SampleType::uint8;
    read_runs(narrow, slab, bytes.first(bytes.size() / 2), fetch);
    return widen_int8(bytes);
  }
  read_runs(array, slab, bytes, fetch);
  if (stored.descriptor.starts_with('>')) hal::swap_bytes(array.type, bytes);
}

void add_member(ArrayFile& file, const std::string& name, const std::string& member) {
  std::string start(hal::kMostNpyHeaderBytes, '\0');
  start.resize(VSIFReadL(start.data(), 1, start.size(), open_member(file.path, member).get()));
  if (!start.starts_with(hal::kNpyMagic)) refuse_damaged(file.path);
  Array array{name};
  try {
    const hal::NpyArray stored = hal::parse_npy_array(start);
    if (stored.descriptor.find_first_of("biufc") != 1) return;  // Text, objects and records.
    array.shape = stored.shape;
    array.column_major = stored.is_fortran;
    array.type = stored.descriptor.ends_with("i1") ? hal::SampleType::int16
                                                   : hal::npy_type(stored.descriptor);
    if (array.shape.empty()) array.shape = {1};
    array.read = [path = file.path, member, stored, layout = array](const Slab& slab,
                                                                    std::span<std::byte> bytes) {
      read_member(path, member, stored, layout, slab, bytes);
    };
  } catch (const std::invalid_argument& error) {
    // To pass over it would be to take another array for the cube.
    if (array.shape.empty()) array.shape = {1};
    array.read = [path = file.path, cause = hal::in_quotes(name) + ": " + error.what()](
                     const Slab&, std::span<std::byte>) { hal::refuse_file(path, cause); };
  }
  file.add(std::move(array));
}

ArrayFile arrays_in(const ArrayRequest& request) {
  ArrayFile file{request.file};
  if (hal::InputFile(request.file).beginning(hal::kNpyMagic.size()) == hal::kNpyMagic) {
    add_member(file, "", local_name(request.file));
    return file;
  }
  // A name of our own, since GDAL would read braces in the user's as its own syntax.
  const fs::path alias = request.output.parent_path() / "arrays.zip";
  fs::create_symlink(fs::absolute(request.file), alias);
  const std::string archive = "/vsizip/{" + local_name(alias).string() + "}/";
  const CPLStringList members(VSIReadDirEx(archive.c_str(), kMostArrays + 1));
  if (members.empty()) refuse_damaged(request.file);
  for (int i = 0; i < members.size(); ++i) {
    const std::string member = members[i];
    if (member.ends_with(".npy")) add_member(file, fs::path(member).stem(), archive + member);
  }
  return file;
}

}  // namespace

void import_numpy(const ArrayRequest& request) {
  write_cube(select_cube(arrays_in(request), request), request.file, request.output);
}

}  // namespace swathe::ground
