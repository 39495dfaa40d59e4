#include "fields.hpp"

#include "provenance.hpp"

namespace pleat::driver {

Json or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

void add_provenance(Json& fields, const Provenance& provenance) {
  fields["tuning_level"] = name_of(provenance.level);
  fields["specialized"] = provenance.specialized;
  if (!provenance.why_not_specialized.empty()) fields["why_not_specialized"] = provenance.why_not_specialized;
}

void add_verdict(Json& fields, const std::optional<Verdict>& verdict) {
  fields["verified"] = nullptr;
  if (!verdict) return;
  fields["verified"] = verdict->passed();
  fields["sampled"] = verdict->compared < verdict->elements;
  if (!verdict->passed()) fields["fault"] = verdict->fault;
}

void add_peer(Json& fields, const PeerTime& peer, std::optional<double> speedup) {
  fields["peer"] = peer.name;
  fields["peer_us"] = or_null(peer.microseconds);
  fields["speedup"] = or_null(speedup);
  if (!peer.note.empty()) fields["peer_note"] = peer.note;
}

std::string dump(const Json& fields) { return fields.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace pleat::driver
