# Call stacks, and the sampler that gets them from Linux's perf events.
target_sources(weft_record PRIVATE
    ../address_space.c ../code_mapping.c ../module_code.c ../modules.c ../naming.c
    ../stack_copy.c ../stacks.c
    attributes.c events.c headroom.c kernel_time.c live_processes.c records.c ring.c
    running_threads.c sampler.c settings.c tracepoints.c translator.c waits.c)
