PROTO_OBJECTS := $(call objects,$(call sources,proto proto/netcode proto/link))
# For the daemon and the tools. The client library has no need of TLS or QUIC.
WEB_OBJECTS := $(call objects,$(call sources,proto/web))
