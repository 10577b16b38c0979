// See system_config.h.
