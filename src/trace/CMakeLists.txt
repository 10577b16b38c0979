file(GLOB parts CONFIGURE_DEPENDS cut/*.c ring/*.c)
weft_tool_library(weft_trace ${parts}
    block.c columns.c row_codec.c schema.c pyramid.c site_summary.c zone_codec.c
    heap_addresses.c heap_encoder.c heap_ranges.c heap_writer.c heap_decoder.c heap_reader.c
    address_table.c live_blocks.c
    held_block.c writer.c zone_blocks.c zone_writer.c
    block_reader.c call_stacks.c definitions.c fiber_runs.c reader.c row_reader.c
    zone_edges.c zone_finder.c zone_outline.c zone_paths.c zone_reader.c zone_stream.c zone_totals.c)
target_link_libraries(weft_trace PUBLIC weft_base PkgConfig::zstd Threads::Threads m)
