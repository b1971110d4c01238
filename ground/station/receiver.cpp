#include "ground/station/receiver.hpp"

#include <bit>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "firmware/wire/receipts.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

/// Packets share one wait for the disk up to these amounts.
constexpr std::size_t kBatchPackets = 256;
constexpr std::size_t kBatchBytes = std::size_t{4} << 20U;
constexpr std::size_t kMostFragmentBytes = std::size_t{128} << 20U;

std::vector<hal::StationLink::Incoming> take_batch(hal::StationLink& link) {
  std::vector<hal::StationLink::Incoming> batch;
  for (std::size_t bytes = 0; batch.size() < kBatchPackets && bytes < kBatchBytes;) {
    std::optional<hal::StationLink::Incoming> incoming = link.receive();
    if (!incoming) break;
    bytes += incoming->message.size();
    batch.push_back(std::move(*incoming));
  }
  return batch;
}

}  // namespace

Receiver::Receiver(const std::filesystem::path& folder, Archive& archive, hal::StationLink& link,
                   const hal::Clock& clock, Warn warn)
    : archive_(archive),
      link_(link),
      clock_(clock),
      warn_(std::move(warn)),
      reassembler_(kMostFragmentBytes),
      uplink_(folder, link, warn_) {}

std::vector<StoredMessage> Receiver::receive() {
  const std::vector<hal::StationLink::Incoming> batch = take_batch(link_);
  std::map<std::tuple<std::string, std::string, std::uint64_t>, firmware::Ack> receipts;
  const auto store_batch = [&] {
    for (const auto& [peer, bytes] : batch) {
      counts_.bytes += bytes.size();
      try {
        firmware::Packet packet = firmware::unseal(bytes, firmware::kMostLinkPacketBytes);
        uplink_.hear(packet.envelope.vehicle, peer);
        firmware::Ack& receipt = receipts[{peer, packet.envelope.vehicle, packet.envelope.flight}];
        store(std::move(packet), bytes, receipt);
      } catch (const std::invalid_argument& fault) {
        refuse(fault);
      }
    }
  };
  if (!batch.empty()) archive_.transaction(store_batch);
  if (std::exchange(has_new_product_, false)) counts_.last_arrival = clock_.now();

  // Commands go first, since a vehicle that has ended leaves once all is acknowledged.
  uplink_.advance(clock_.now());
  for (const auto& [sender, receipt] : receipts) {
    const auto& [peer, vehicle, flight] = sender;
    for (const std::string& packet : firmware::seal_receipts(vehicle, flight, receipt))
      link_.reply(peer, packet);
  }
  count_unknown_keys();
  return std::exchange(stored_, {});
}

void Receiver::store(firmware::Packet packet, std::string_view bytes, firmware::Ack& receipt) {
  const firmware::Envelope envelope = packet.envelope;
  // Flight 0 is the vehicle's acknowledgement of commands.
  if (envelope.flight == 0)
    return uplink_.take(envelope, firmware::decode_any_message(packet.payload));
  if (archive_.has({envelope.flight, envelope.sequence})) {
    ++counts_.duplicates;
  } else if (std::optional<firmware::Packet> whole = reassembler_.add(std::move(packet))) {
    firmware::AnyMessage message = firmware::decode_any_message(whole->payload);
    uplink_.take(whole->envelope, message);
    const std::uint64_t entry = archive_.add(
        *whole, message, envelope.last_fragment == 0 ? std::string(bytes) : firmware::seal(*whole));
    stored_.push_back({entry, std::move(*whole), std::move(message)});
    ++counts_.stored;
    if (envelope.priority != firmware::Priority::event) has_new_product_ = true;
  } else {
    receipt.fragments.push_back({envelope.sequence, envelope.fragment});
    return;
  }
  receipt.sequences.push_back(envelope.sequence);
}

void Receiver::refuse(const std::invalid_argument& fault) {
  if (const auto* bad = dynamic_cast<const firmware::BadPacket*>(&fault)) {
    if (bad->fault() == firmware::Fault::damaged) ++counts_.damaged;
    if (bad->fault() == firmware::Fault::oversized) ++counts_.oversized;
    if (bad->fault() == firmware::Fault::other_version) ++counts_.other_version;
  }
  // Ever more rarely, so that a stream of rubbish cannot fill the log.
  if (std::has_single_bit(++counts_.refused)) {
    warn_(join_text("refused a packet (", counts_.refused, " so far): ", fault.what()));
  }
}

void Receiver::count_unknown_keys() {
  const std::uint64_t before = std::exchange(counts_.unknown_keys, link_.unknown_keys());
  if (std::bit_width(counts_.unknown_keys) > std::bit_width(before)) {
    warn_(join_text("refused a connection (", counts_.unknown_keys,
                    " so far): its key is not allowed"));
  }
}

}  // namespace swathe::ground
