#include "check/fence.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <functional>

#include "support/error.h"

namespace kb {
namespace {

std::atomic<Fence*> standing_fence = nullptr;

std::byte* start_of_page(std::byte* address) {
  return address - reinterpret_cast<uintptr_t>(address) % getpagesize();
}

template <class IsBeyond>
void keep_outermost(std::atomic<std::byte*>& outermost, std::byte* address, IsBeyond is_beyond) {
  std::byte* known = outermost;
  while ((known == nullptr || is_beyond(address, known)) &&
         !outermost.compare_exchange_weak(known, address)) {
  }
}

}  // namespace

Fence::Fence(const std::vector<std::span<std::byte>>& zones) {
  for (const std::span<std::byte> zone : zones) {
    const std::span pages(start_of_page(zone.data() + getpagesize() - 1),
                          start_of_page(zone.data() + zone.size()));
    if (mprotect(pages.data(), pages.size(), PROT_NONE) != 0) {
      throw Error("cannot protect the pages around the operands: {}", std::strerror(errno));
    }
    zones_.emplace_back().pages = pages;
  }
  standing_fence = this;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_);
}

Fence::~Fence() {
  for (const Zone& zone : zones_) {
    mprotect(zone.pages.data(), zone.pages.size(), PROT_READ | PROT_WRITE);
  }
  sigaction(SIGSEGV, &previous_, nullptr);
}

void Fence::on_fault(int signal, siginfo_t* info, void* /*context*/) {
  Fence& fence = *standing_fence;
  auto* const address = static_cast<std::byte*>(info->si_addr);
  for (Zone& zone : fence.zones_) {
    if (address < zone.pages.data() || address >= zone.pages.data() + zone.pages.size()) continue;
    keep_outermost(zone.lowest, address, std::less());
    keep_outermost(zone.highest, address, std::greater());
    mprotect(start_of_page(address), getpagesize(), PROT_READ | PROT_WRITE);
    return;
  }
  // A crash of the kernel's own. A fault comes again by itself; a signal that was sent does not.
  sigaction(signal, &fence.previous_, nullptr);
  if (info->si_code <= 0) raise(signal);
}

}  // namespace kb
