//===- Npy.cpp - NumPy's file format --------------------------------------===//
//
// A file is a magic string, a version, the length of the header, the header (a
// Python dictionary) and the elements.
//
//===----------------------------------------------------------------------===//

#include "nsa-run/Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>

using namespace llvm;
using namespace mlir;
using namespace mlir::nsa;
namespace fs = sys::fs;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kLongestHeader = 1 << 20;

/// NumPy has no bf16: it writes that of ml_dtypes as two opaque bytes.
static constexpr std::pair<char, ElementType::Kind> kKindLetters[] = {
    {'b', ElementType::Bool},
    {'i', ElementType::Signed},
    {'u', ElementType::Unsigned},
    {'f', ElementType::Float},
    {'V', ElementType::BFloat}};

namespace {
struct Header {
  ValueType type;
  bool isByteSwapped = false;
  bool isColumnMajor = false;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : text(text) {}

  Expected<Header> parse() {
    std::optional<StringRef> descr;
    bool hasOrder = false, hasShape = false;
    if (!consume("{"))
      return malformed();
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return malformed();
      if (key == "descr" && consume("["))
        return createStringError(
            "it holds a structured array; save each field by itself");
      bool parsed = false;
      if (key == "descr")
        parsed = (descr = parseString()).has_value();
      else if (key == "fortran_order")
        parsed = hasOrder = parseOrder();
      else if (key == "shape")
        parsed = hasShape = parseShape();
      if (!parsed)
        return createStringError("its header has a bad '" + *key + "'");
      consume(",");
    }
    if (!descr || !hasOrder || !hasShape)
      return malformed();
    if (Error error = parseElementType(*descr))
      return error;
    if (Error error = checkLimits(header.type))
      return error;
    return header;
  }

private:
  static Error malformed() {
    return createStringError("its header is not a dictionary of 'descr', "
                             "'fortran_order' and 'shape'");
  }

  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      StringRef contents;
      std::tie(contents, text) = text.split(quote);
      if (all_of(contents, isPrint))
        return contents.take_front(64);
      break;
    }
    return std::nullopt;
  }

  bool parseOrder() {
    header.isColumnMajor = consume("True");
    return header.isColumnMajor || consume("False");
  }

  bool parseShape() {
    header.type.shape.clear();
    if (!consume("("))
      return false;
    while (!consume(")")) {
      int64_t size = 0;
      if (text.consumeInteger(10, size) || size < 0)
        return false;
      header.type.shape.push_back(size);
      consume("L"); // Python 2's long integers.
      consume(",");
    }
    return true;
  }

  Error parseElementType(StringRef descr) {
    header.isByteSwapped =
        descr.starts_with(endianness::native == endianness::little ? ">" : "<");
    StringRef code = descr.ltrim("<>|=");
    if (code.starts_with("O"))
      return createStringError(
          "it holds Python objects; save an array of numbers");
    uint64_t bytes = 0;
    for (auto [letter, kind] : kKindLetters) {
      if (!code.starts_with(letter) ||
          code.drop_front().getAsInteger(10, bytes))
        continue;
      if (std::optional<ElementType> element = ElementType::get(kind, bytes)) {
        header.type.element = *element;
        return Error::success();
      }
    }
    return createStringError("its element type '" + descr +
                             "' is not a boolean, an integer or a float of 2 "
                             "to 8 bytes");
  }

  StringRef text;
  Header header{};
};

class Reader {
public:
  explicit Reader(fs::file_t file) : file(file) {}

  Expected<Tensor> read() {
    Expected<Header> header = readHeader();
    if (!header)
      return header.takeError();
    // Before the allocation, so that a vast shape is blamed on the file.
    uint64_t size = *header->type.getByteSize();
    part = "the data of " + header->type.str();
    partEnd = position + size;
    fs::file_status status;
    if (!fs::status(file, status) && fs::is_regular_file(status) &&
        status.getSize() < partEnd)
      return truncatedAt(status.getSize());

    Expected<Tensor> tensor = Tensor::allocate(header->type);
    if (!tensor)
      return tensor;
    MutableArrayRef<char> bytes = tensor->getBytes();
    if (Error error = header->isColumnMajor ? readColumnMajor(*tensor)
                                            : readExactly(bytes))
      return error;
    size_t width = header->type.element.bytes;
    if (header->isByteSwapped)
      for (char *element = bytes.begin(); element != bytes.end();
           element += width)
        std::reverse(element, element + width);
    if (header->type.element.kind == ElementType::Bool)
      for (char &byte : bytes)
        byte = byte != 0;
    return tensor;
  }

private:
  Error truncatedAt(uint64_t size) const {
    return createStringError("it is truncated: it has " + Twine(size) +
                             " bytes, but " + part + " ends at byte " +
                             Twine(partEnd));
  }

  /// Stops short only at the end of the file.
  Expected<size_t> readUpTo(MutableArrayRef<char> bytes) {
    size_t total = 0;
    while (total < bytes.size()) {
      Expected<size_t> count =
          fs::readNativeFile(file, bytes.drop_front(total));
      if (!count)
        return count;
      if (*count == 0)
        break;
      total += *count;
    }
    position += total;
    return total;
  }

  Error readExactly(MutableArrayRef<char> bytes) {
    partEnd = std::max(partEnd, position + bytes.size());
    Expected<size_t> count = readUpTo(bytes);
    if (!count)
      return count.takeError();
    return *count == bytes.size() ? Error::success() : truncatedAt(position);
  }

  Error readMagic() {
    char bytes[kMagic.size()];
    Expected<size_t> count = readUpTo(bytes);
    if (!count)
      return count.takeError();
    StringRef start(bytes, *count);
    if (start.empty())
      return createStringError("the file is empty");
    if (start.starts_with("PK"))
      return createStringError("it is an .npz or other zip archive; save each "
                               "array by itself, with numpy.save");
    if (!kMagic.starts_with(start))
      return createStringError(
          "it is not an .npy file; write one with numpy.save");
    return Error::success();
  }

  Expected<Header> readHeader() {
    char version[2], length[4] = {};
    if (Error error = readMagic())
      return error;
    if (Error error = readExactly(version))
      return error;
    int major = uint8_t(version[0]);
    if (major < 1 || major > 3)
      return createStringError("it has format version " + Twine(major) +
                               ", but only 1 to 3 are known");
    if (Error error = readExactly({length, major == 1 ? 2u : 4u}))
      return error;
    size_t size = support::endian::read32le(length);
    if (size > kLongestHeader)
      return createStringError("its header is too long: " + Twine(size) +
                               " bytes");
    std::string text(size, '\0');
    if (Error error = readExactly({text.data(), size}))
      return error;
    return HeaderParser(text).parse();
  }

  /// Reorders the elements a chunk at a time, so as to need no second copy.
  Error readColumnMajor(Tensor &tensor) {
    MutableArrayRef<char> bytes = tensor.getBytes();
    if (bytes.empty())
      return Error::success();
    ArrayRef<int64_t> shape = tensor.getShape();
    SmallVector<int64_t> index(shape.size()), strides;
    int64_t stride = bytes.size();
    for (int64_t size : shape)
      strides.push_back(stride /= size);

    size_t width = tensor.getElement().bytes;
    std::vector<char> chunk(1 << 16);
    int64_t offset = 0;
    for (size_t left = bytes.size(); left; left -= chunk.size()) {
      chunk.resize(std::min(left, chunk.size()));
      if (Error error = readExactly(chunk))
        return error;
      for (size_t source = 0; source < chunk.size(); source += width) {
        std::memcpy(&bytes[offset], &chunk[source], width);
        for (size_t axis = 0; axis < shape.size(); ++axis) {
          offset += strides[axis];
          if (++index[axis] < shape[axis])
            break;
          offset -= std::exchange(index[axis], 0) * strides[axis];
        }
      }
    }
    return Error::success();
  }

  fs::file_t file;
  uint64_t position = 0;
  /// What is being read, and where it should end.
  std::string part = "the header";
  uint64_t partEnd = 0;
};
} // namespace

Expected<Tensor> nsa::readNpy(StringRef path) {
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  Expected<Tensor> tensor = Reader(*file).read();
  std::ignore = fs::closeFile(*file);
  return tensor;
}

void nsa::writeNpy(const Tensor &tensor, raw_ostream &os) {
  ElementType element = tensor.getElement();
  char order = endianness::native == endianness::little ? '<' : '>';
  char letter = find_if(kKindLetters, [&](auto pair) {
                  return pair.second == element.kind;
                })->first;
  std::string header;
  raw_string_ostream text(header);
  text << "{'descr': '" << (element.bytes == 1 ? '|' : order) << letter
       << unsigned(element.bytes) << "', 'fortran_order': False, 'shape': (";
  interleaveComma(tensor.getShape(), text);
  text << (tensor.getShape().size() == 1 ? "," : "") << "), }";

  // The data starts at a multiple of 64 bytes.
  constexpr StringLiteral kVersion = StringLiteral::withInnerNUL("\x01\x00");
  size_t size = kMagic.size() + kVersion.size() + sizeof(uint16_t) +
                header.size() + sizeof('\n');
  text.indent(alignTo(size, 64) - size) << '\n';
  os << kMagic << kVersion;
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header << StringRef(tensor.getBytes().data(), tensor.getBytes().size());
}
