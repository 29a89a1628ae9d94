#include "base/hash.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>

#include "base/error.h"

namespace launchtune {

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw EnvironmentError("OpenSSL offers no SHA-256",
                           "Check this machine's OpenSSL configuration.");
  }
}

Hasher& Hasher::add(std::string_view part) {
  const std::uint64_t length = part.size();
  EVP_DigestUpdate(context_.get(), &length, sizeof length);
  EVP_DigestUpdate(context_.get(), part.data(), part.size());
  return *this;
}

std::string Hasher::finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  std::string text;
  for (std::size_t i = 0; i < 16; ++i) text += fmt::format("{:02x}", digest.at(i));
  return text;
}

}  // namespace launchtune
