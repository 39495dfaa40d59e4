// The JSON fields that every operation's results share.
#pragma once

#include <nlohmann/json.hpp>

#include "driver/harness/trial.hpp"
#include "driver/peer/peer.hpp"

namespace pleat::driver {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> number);

void add_provenance(Json& fields, const Provenance& provenance);
void add_verdict(Json& fields, const std::optional<Verdict>& verdict);
void add_peer(Json& fields, const PeerTime& peer, std::optional<double> speedup);

// On one line, and in ASCII, so that no name in it can steer a terminal.
std::string dump(const Json& fields);

}  // namespace pleat::driver
