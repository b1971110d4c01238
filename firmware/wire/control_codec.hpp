#pragma once

#include "firmware/wire/control.hpp"
#include "firmware/wire/wire.pb.h"

// The part of encode_message and decode_message that deals with control.hpp.
namespace swathe::firmware::control_codec {

void check(const Health& health);
void check(const Dropped& dropped);
void check(const Command& command);
void check(const CommandResult& result);

void write(const Health& health, wire::Message& out);
void write(const Dropped& dropped, wire::Message& out);
void write(const Command& command, wire::Message& out);
void write(const CommandResult& result, wire::Message& out);

using WireLosses = google::protobuf::RepeatedPtrField<wire::Loss>;
void write(const std::vector<Loss>& losses, WireLosses& out);
std::vector<Loss> read(const WireLosses& proto);

Health read(const wire::Health& proto);
Dropped read(const wire::Dropped& proto);
Command read(const wire::Command& proto);
CommandResult read(const wire::CommandResult& proto);

}  // namespace swathe::firmware::control_codec
